package site_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/dvkit/dvkit/test/testproject"
)

const (
	markup     = "<script>hit()</script>"
	wholeVault = "customer_h customer_s order_h order_s purchase_l sale_l shop_h"
	// overlaps counts the pairs of shapes that cover each other.
	overlaps = `(() => {
		const boxes = all('.node .outline').map((e) => e.getBoundingClientRect());
		const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
		return boxes.flatMap((a, i) => boxes.slice(0, i).filter((b) => overlap(a, b))).length;
	})()`
	camera = "all('.canvas svg > g')[0].getAttribute('transform')"
	// isLegible says that no name is drawn less than 11 pixels high.
	isLegible = "all('.node .name').every((e) => e.getBoundingClientRect().height >= 11)"
)

func TestInBrowser(t *testing.T) {
	browser := findBrowser(t)
	p := shop(t)
	p.Build()
	p.Run(0, "docs", "generate")
	b := openTab(t, browser, p.Read("target/index.html"))

	b.run("vault", "", func(b tab) {
		b.wantNodes(wholeVault)
		b.want(overlaps, "0")
		b.wantText(".legend li", "Hubs3|Links2|Satellites2")
		looks := "['hub', 'link', 'satellite'].map((shape) => all(`.node.${shape} .outline`)[0])"
		b.want("new Set("+looks+".map((e) => getComputedStyle(e).fill)).size", "3")
		b.want("new Set("+looks+".map((e) => e.tagName + e.getAttribute('rx'))).size", "3")
	})
	b.run("focus and back", "", func(b tab) {
		b.click(`.node[data-id="customer_h"] .focus circle`)
		b.wantNodes("customer_h customer_s order_h purchase_l")
		b.click(`.node[data-id="customer_s"] .name`)
		b.wantText("h1", "customer_s")
		b.eval("history.go(-2)")
		b.wantNodes(wholeVault)
	})
	b.run("two links away", "#/vault/customer_h?steps=2", func(b tab) { b.wantNodes(wholeVault) })
	b.run("lineage", "#/node/dim_customer", func(b tab) {
		b.click(`.actions a[href$="show=up"]`)
		b.wantNodes(
			"customer_h customer_s dim_customer files:shop.customers files:shop.orders shop.customers shop.orders stg_customers stg_orders")
		b.want(overlaps, "0")
		b.click("#show-down")
		b.wantNodes("board dim_customer mart")
	})
	b.run("columns and hashes", "#/node/customer_h?column=id", func(b tab) {
		b.wantText(".marked td > .references", "shop.customers id|shop.orders buyer|dim_customer id")
		b.wantText(".chip", "id|buyer")
		b.wantText(".facts > div:first-child", "Rows4with 2 ghost records")
		b.click(`.marked a[href*="buyer"]`)
		b.wantText("h1", "shop.orders")
		b.wantText(".marked td:last-child > .references", "customer_h id, hk_customer|purchase_l hk_customer, hk_purchase")
	})
	b.run("path of a column", "#/node/mart?column=loud_name", func(b tab) {
		b.click(".marked summary")
		b.wantText(".path > li", "mart loud_name|dim_customer loud_name|customer_s loud_name|stg_customers loud_nameupper(name)|"+
			"shop.customers namein data/customers_*.csv")
	})
	b.run("focus by typing", "#/lineage", func(b tab) {
		b.click("#choose-focus")
		b.press("data/orders" + kb.Enter)
		b.want("decodeURIComponent(location.hash)", "#/lineage/files:shop.orders")
	})
	b.run("show all after a zoom", "#/vault?all=1", func(b tab) {
		b.want(camera+" !== null", "true")
		fitted := b.eval(camera)
		b.press("+++")
		b.eval("location.hash = '#/vault/shop_h'")
		b.click(".hint a")
		b.want(camera, fitted)
	})
	b.run("markup stays text", "#/node/customer_h", func(b tab) {
		b.wantText(".description", "</script>"+markup+" <!-- {{script}}")
		b.eval("location.hash = '#/node/shop.customers'")
		b.wantText("tr:nth-child(3) .column", markup)
		b.wantText("td .note", "<img src=x onerror=hit()> as on the passport")
		b.eval("location.hash = '#/node/mart'")
		b.wantText("details[open] pre", "select loud_name, '</script>"+markup+"' as note from {{ ref('dim_customer') }}")
		b.eval("location.hash = '#/node/<img src=x>%'")
		b.wantText("h1", "Not found")
	})
	b.run("every node has a page", "", func(b tab) {
		for address := range strings.SplitSeq(b.eval("all('#nodes a').map((a) => a.hash)"), ",") {
			b.eval(fmt.Sprintf("location.hash = %q", address))
			b.want("all('#nodes [aria-current]').map((a) => [a.hash, a.textContent === all('h1')[0].textContent])", address+",true")
			b.want(`all('main script, main img, main a:not([href^="#"])').length`, "0")
		}
		b.want("all('#nodes a').length", "16")
	})
	b.run("search", "", func(b tab) {
		search := func(keys string) {
			b.press("/")
			b.want("document.activeElement.id", "search")
			b.press(kb.Backspace + keys) // chromedp types the slash even when the page has taken the key
		}
		search("order_h")
		b.wantText("#found li:first-child", "order_hhub")
		b.press(kb.Escape)
		search("passport")
		b.wantText("#found li", "namecolumn of shop.customers")
		b.press(kb.Escape)
		search("nothing at all")
		b.wantText("#found li", "Nothing matches")
		b.press(kb.Escape)
		search("customer_s.<script>" + kb.ArrowDown + kb.Enter)
		b.wantText("h1, .marked .column", "customer_s|"+markup)
	})
	b.run("keyboard and pointer", "", func(b tab) {
		b.want(camera+" !== null", "true")
		fitted := b.eval(camera)
		for _, move := range []func(){
			func() { b.press("+") }, func() { b.press(kb.ArrowLeft) }, func() { b.do(chromedp.DragAndDropXY(300, 160, 400, 200)) },
		} {
			move()
			b.want(fmt.Sprintf("%s !== %q", camera, fitted), "true")
			b.press("0")
			b.want(camera, fitted)
		}
		for range 7 {
			b.press(kb.Tab)
			if b.eval("document.activeElement.ariaLabel") == "shop_h, hub" {
				break
			}
		}
		b.press("f")
		b.wantNodes("order_h sale_l shop_h")
		b.press(kb.Tab)
		address := b.eval("document.activeElement.getAttribute('href')")
		b.press(kb.Enter)
		b.want("[location.hash, all('.facts').length]", address+",1")
		b.eval("history.back()")
		b.want("document.activeElement.getAttribute('href')", address)
		b.press("t")
		b.wantText("tbody tr:first-child .badge", "warn")
		b.press("?")
		b.want("all('dialog[open]').length", "1")
	})
	b.run("light and dark", "", func(b tab) {
		const background = "getComputedStyle(document.body).backgroundColor"
		b.want(background, "rgb(255, 255, 255)")
		b.click("#theme")
		b.do(chromedp.Reload())
		b.want(background, "rgb(17, 21, 28)")
	})
	b.run("narrow window", "#/node/customer_s", func(b tab) {
		b.do(chromedp.EmulateViewport(380, 700))
		b.want("[document.documentElement, all('main')[0]].map((e) => e.scrollWidth <= 380)", "true,true")
		b.click("#menu")
		b.click(`#nodes a[title="mart"]`)
		b.want("[all('h1')[0].textContent, all('#nodes')[0].checkVisibility()]", "mart,false")
	})
}

func TestInBrowserAfterAFailure(t *testing.T) {
	browser := findBrowser(t)
	p := shop(t)
	p.Write("models/odd.sql", "{{ config(alias='quirk') }} select 1 as custom")
	p.Write("models/odd.yml", "models: [{name: odd, columns: [{name: custom, tags: [rare], "+
		"description: '[x](javascript:hit()) ![plan](https://example.com/a.png)'}]}]\n"+
		"exposures: [{name: wall, label: Morning figures, type: dashboard, owner: {name: Sales}, depends_on: [\"ref('odd')\"]}]")
	breakBuild(p)
	p.Run(0, "docs", "generate")
	b := openTab(t, browser, p.Read("target/index.html"))

	b.run("opening page", "", func(b tab) {
		b.want(`all('#verdict')[0].textContent.replace(/, \d.* UTC,/, '')`,
			"The last build failed. Failed: unique_names_loud_name. Stale: letters. 1 test did not run. See the loads")
		b.want("['fail', 'stale'].map((mark) => all(`#nodes a:has(.${mark})`).map((a) => a.title))", "names,letters")
		b.click("#verdict a")
		b.wantText(".remedy", "In models/names.yml:1. To see the rows: dvkit show --select unique_names_loud_name --target dev")
	})
	b.run("failing column", "#/node/names", func(b tab) { b.wantText("td:has(.column) .badge", "fail") })
	b.run("filter", "#/tests", func(b tab) {
		b.click("#find-tests")
		b.press("letters")
		b.wantText("tbody .badge", "skipped")
	})
	b.run("loads", "#/loads", func(b tab) {
		b.wantText("main h2", "Stale tables|Runs|Tables|Deliveries")
		b.wantText(".runs > details > summary .badge", "error|ok")
	})
	b.run("markdown fetches and runs nothing", "#/node/odd", func(b tab) { b.wantText(".prose a", "Image: plan") })
	b.run("search", "", func(b tab) {
		for words, first := range map[string]string{
			"quirk": "odd", "rare": "custom", "morning": "wall", "has_letters": "has_letters", "custom": "custom",
		} {
			b.click("#search")
			b.press(words)
			b.wantText("#found li:first-child span", first)
			b.press(kb.Escape)
		}
	})
}

func TestInBrowserWithoutVault(t *testing.T) {
	browser := findBrowser(t)
	p := testproject.New(t)
	p.Write("seeds/rates.csv", "rate\n1\n")
	p.Write("models/constructor.sql", "select * from {{ ref('rates') }}")
	p.Run(0, "docs", "generate")
	openTab(t, browser, p.Read("target/index.html")).run("opens on the lineage", "", func(b tab) {
		b.wantNodes("constructor rates")
		b.wantText("#views a", "Lineage|Tests|Loads")
		b.wantText("#notices", "Nothing is built yet, so row counts and load dates are missing. Run dvkit build.")
	})
}

func TestInBrowserAt500Entities(t *testing.T) {
	browser := findBrowser(t)
	p := testproject.New(t)
	p.Write("seeds/rows.csv", "id,parent,a,b,day\n1,2,x,y,2024-01-01\n")
	for i := range 100 {
		p.Write(fmt.Sprintf("models/part_%d.yml", i), fmt.Sprintf(`
stages: [{name: stg_%[1]d, source_model: rows, ldts: day, rsrc: "!x",
  hashed_columns: {hk_%[1]d: [id], hk_%[2]d: [parent], hk_l%[1]d: [id, parent]}}]
hubs: [{name: h_%[1]d, hashkey: hk_%[1]d, source_models: [stg_%[1]d]}]
links: [{name: l_%[1]d, link_hashkey: hk_l%[1]d, foreign_hashkeys: [hk_%[1]d, hk_%[2]d]}]
satellites:
  - {name: a_%[1]d, parent_hashkey: hk_%[1]d, source_model: stg_%[1]d, src_payload: [a]}
  - {name: b_%[1]d, parent_hashkey: hk_%[1]d, source_model: stg_%[1]d, src_payload: [b]}
`, i, (i+1)%100))
	}
	p.Run(0, "docs", "generate")
	b := openTab(t, browser, p.Read("target/index.html"))
	for view, nodes := range map[string]string{"vault": "400", "lineage": "501"} {
		b.run(view, "#/"+view, func(b tab) {
			b.want(camera+" !== null && all('.node').length > 1 && "+isLegible, "true")
			b.click(".hint a")
			b.want("all('.node').length", nodes)
			b.want(overlaps, "0")
		})
	}
}
