package site_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/dvkit/dvkit/internal/tools/site"
)

func findBrowser(t *testing.T) string {
	return findProgram(t, "DVKIT_TEST_BROWSER", "chromium", "chromium-browser", "google-chrome")
}

// findProgram skips the test if there is none, unless a variable names one.
func findProgram(t *testing.T, variable string, names ...string) string {
	if named := os.Getenv(variable); named != "" {
		return named
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Skipf("no %s on PATH; %s can name one", names[0], variable)
	return ""
}

// tab shows one page in a headless browser.
type tab struct {
	t   *testing.T
	ctx context.Context
	url string
}

// openTab serves a page. The test fails if the page logs or throws anything, or asks for anything but itself.
func openTab(t *testing.T, browser, page string) tab {
	listener, err := site.Listen(0)
	if err != nil {
		t.Fatal(err)
	}
	go site.Serve(t.Context(), listener, []byte(page)) //nolint:errcheck // a failure shows in the browser

	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(browser), chromedp.DisableGPU, chromedp.WindowSize(1400, 900),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.StartTimeout(2*time.Minute))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	b := tab{t, ctx, "http://" + listener.Addr().String() + "/"}

	var mu sync.Mutex
	var complaints []string
	var pageRequests int
	err = chromedp.Listen(ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			if e.Request.URL == b.url {
				pageRequests++
			} else if !strings.HasPrefix(e.Request.URL, "data:") {
				complaints = append(complaints, "requested "+e.Request.URL)
			}
		case *runtime.EventExceptionThrown:
			complaints = append(complaints, fmt.Sprintf("threw %+v", e.ExceptionDetails.Exception))
		case *runtime.EventConsoleAPICalled:
			complaints = append(complaints, fmt.Sprint("called console.", e.Type))
		case *log.EventEntryAdded:
			complaints = append(complaints, "logged "+e.Entry.Text)
		}
	})
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		mu.Lock()
		defer mu.Unlock()
		if len(complaints) > 0 || pageRequests == 0 {
			t.Errorf("the page was loaded %d times, and: %q", pageRequests, complaints)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// run runs a subtest on a fresh load of the page, at an address.
func (b tab) run(name, address string, test func(tab)) {
	b.t.Run(name, func(t *testing.T) {
		b.t = t
		b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(b.url+address))
		test(b)
	})
}

const patience = time.Minute

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func (b tab) press(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

// click moves the mouse to an element's middle, and clicks on whatever is there.
func (b tab) click(selector string) {
	b.t.Helper()
	b.want(fmt.Sprintf("all(%q).length > 0", selector), "true")
	var x, y float64
	middle := b.eval(fmt.Sprintf(`new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn))).then(() => {
		const [element] = all(%q);
		element.scrollIntoView({block: "nearest"});
		const box = element.getBoundingClientRect();
		return [box.x + box.width / 2, box.y + box.height / 2].join(" ");
	})`, selector))
	if _, err := fmt.Sscan(middle, &x, &y); err != nil {
		b.t.Fatal(err)
	}
	b.do(chromedp.MouseClickXY(x, y))
}

// eval gives an expression's value as text. In it, all(selector) is an array of elements.
func (b tab) eval(expression string) string {
	b.t.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](
		"(async (all) => String(await ("+expression+")))((selector) => [...document.querySelectorAll(selector)])",
		chromedp.EvalAwaitPromise))
	if err != nil {
		b.t.Fatalf("%s: %v", expression, err)
	}
	return text
}

// want waits until an expression has a value.
func (b tab) want(expression, value string) {
	b.t.Helper()
	for start := time.Now(); b.eval(expression) != value; time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > patience/3 {
			b.t.Fatalf("%s\n is %s\nnot %s", expression, cmp.Or(b.eval(expression), "empty"), value)
		}
	}
}

func (b tab) wantText(selector, text string) {
	b.t.Helper()
	b.want(fmt.Sprintf("all(%q).map((e) => e.textContent).join('|')", selector), text)
}

func (b tab) wantNodes(ids string) {
	b.t.Helper()
	b.want("all('.node').map((e) => e.dataset.id).sort().join(' ')", ids)
}
