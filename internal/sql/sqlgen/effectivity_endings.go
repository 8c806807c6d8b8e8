package sqlgen

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/dvkit/dvkit/internal/base/limit"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/vault"
)

// fewestWatched is the least number of active keys at which ending most of them deserves a warning.
const fewestWatched = 10

type endingsInput struct {
	Table, Key, LDTS, Active, NoMoment string
	// IsActive is a condition on a stored row, which StoredActive selects as Active.
	IsActive, StoredActive string
	// Delivered is the load date of the rows in From that meet Where. Only those deliveries are judged.
	Delivered, From, Where string
	// NewRows are the rows that a load is about to store. It is empty after the load.
	NewRows string
	// Horizon is past all rows that order_by has moved from _dv_latest. It is empty where no row moves.
	Horizon string
	// Earliest, if set, is the first of the deliveries' load dates. As a constant, it lets an index find the rows.
	Earliest string
	// IsTooMany is a condition on _dv_ended and _dv_active, and ActiveBefore the latter as a whole number.
	IsTooMany, ActiveBefore string
	HalfOfFewest            int
}

// watchEndings stops a load in which a delivery ends more keys than max_ended allows. Without that, it warns if one ends most.
func (b *tableBuilder) watchEndings(load Load, input effectivityInput, in Input, spec *vault.EffSatellite) Load {
	g, f := b.g, b.feeds[0]
	endings := endingsInput{
		Table: input.Table, Key: input.Key, LDTS: input.LDTS, Active: input.Active, NoMoment: input.NoMoment,
		IsActive: b.IsActive(""), StoredActive: input.StoredActive,
		Delivered: f.values[slices.Index(b.roles, LDTS)].SQL, From: input.Feed.From, Where: input.Feed.Where,
		ActiveBefore: g.d.Cast(helperPrefix+"active", sqltype.Parse("bigint")), HalfOfFewest: fewestWatched / 2,
	}
	if b.GoesByStep() && len(b.OrderedBy()) > 0 {
		endings.Horizon = g.horizon(helperPrefix + "latest")
	}
	hint := "if the delivery is wrong, take it out with dvkit unload --stage " + f.stage.Name + " --ldts LDTS --reason TEXT; "
	if most, isSet := limit.Parse(spec.MaxEnded); isSet {
		endings.NewRows, endings.IsTooMany = load.NewRows, exceeds(most)
		load.Guards = append(load.Guards, Check{
			Query:   render("endings", endings),
			Message: fmt.Sprintf("a delivery would end more keys in %s than max_ended (%s) allows", b.Name, most),
			Hint:    hint + "if it is right, raise max_ended for one run",
		})
	} else if len(in.News) > 0 {
		endings.Where = f.stage.InRanges(in.News)
		if b.HasStageLDTS() {
			endings.Earliest = g.MomentAs(g.Moment(in.News[0].First), b.With(LDTS)[0].Type)
		}
		endings.IsTooMany = fmt.Sprintf("%s and %sactive >= %d", exceeds(limit.Limit{Percent: 50}), helperPrefix, fewestWatched)
		load.Aftermaths = append(load.Aftermaths, Aftermath{FewestRows: fewestWatched/2 + 1, Check: Check{
			Possible: render("endings_possible", endings),
			Query:    render("endings", endings),
			Message:  "a delivery has ended more than half of the keys in " + b.Name,
			Hint:     hint + "max_ended stops such a delivery, and max_ended: '100%' allows it without a warning",
		}})
	}
	return load
}

// Aftermath is a warning that is looked for after a load which has stored at least FewestRows.
type Aftermath struct {
	Check
	FewestRows int64
}

func exceeds(most limit.Limit) string {
	if most.Percent > 0 {
		return "_dv_ended * 100 > _dv_active * " + strconv.FormatFloat(most.Percent, 'f', -1, 64)
	}
	return "_dv_ended > " + strconv.FormatInt(most.Rows, 10)
}
