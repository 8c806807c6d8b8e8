// Package semantic reads dbt's semantic models, metrics and saved queries, and finds the joins between the models.
// Names and meanings are MetricFlow's.
package semantic

import (
	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/yamlfile"
	"github.com/dvkit/dvkit/internal/models/project"
)

// Named is what every resource and element has.
type Named struct {
	Pos         diag.Pos
	Name        string   `yaml:"name,required"`
	Label       string   `yaml:"label"`
	Description string   `yaml:"description"`
	_           struct{} `ignore:"config meta metadata tags group"`
}

// Resource is a semantic model, a metric or a saved query.
type Resource struct {
	Named
	// Faults keep it from being queried.
	Faults    diag.List
	isLenient bool
}

// Model describes the rows of a SQL model.
type Model struct {
	Resource
	Ref      string `yaml:"model,required"`
	Defaults struct {
		AggTimeDimension string `yaml:"agg_time_dimension"`
	} `yaml:"defaults"`
	// PrimaryEntity lends its name to the dimensions of a model that has no primary entity among its columns.
	PrimaryEntity string       `yaml:"primary_entity"`
	Entities      []*Entity    `yaml:"entities"`
	Dimensions    []*Dimension `yaml:"dimensions"`
	Measures      []*Measure   `yaml:"measures"`

	Node *project.Node
}

// Element is a column of a semantic model.
type Element struct {
	Named
	// Expr is the name when empty.
	Expr string `yaml:"expr"`
}

// Entity is a key by which models are joined.
type Entity struct {
	Element
	Type string   `yaml:"type,required" enum:"primary unique foreign natural"`
	_    struct{} `ignore:"role"`
}

// Dimension is something to group or filter by.
type Dimension struct {
	Element
	Type        string `yaml:"type,required" enum:"categorical time"`
	IsPartition bool   `yaml:"is_partition"`
	TypeParams  struct {
		Grain    Grain `yaml:"time_granularity"`
		Validity struct {
			IsStart bool `yaml:"is_start"`
			IsEnd   bool `yaml:"is_end"`
		} `yaml:"validity_params"`
	} `yaml:"type_params"`
}

// Measure is a value and the way to aggregate it.
type Measure struct {
	Element
	Agg       string `yaml:"agg,required" enum:"sum min max count count_distinct sum_boolean average percentile median"`
	AggParams struct {
		Percentile *float64 `yaml:"percentile"`
		IsDiscrete bool     `yaml:"use_discrete_percentile"`
		_          struct{} `ignore:"use_approximate_percentile"`
	} `yaml:"agg_params"`
	AggTimeDimension string       `yaml:"agg_time_dimension"`
	NonAdditive      *NonAdditive `yaml:"non_additive_dimension"`
	CreateMetric     bool         `yaml:"create_metric"`
	_                struct{}     `ignore:"create_metric_display_name"`

	Model *Model
	// Time is the dimension behind metric_time.
	Time *Dimension
}

// NonAdditive makes a measure take only the rows of the first or the last moment, as for a balance.
type NonAdditive struct {
	Name      string   `yaml:"name,required"`
	Choice    string   `yaml:"window_choice" enum:"min max"`
	Groupings []string `yaml:"window_groupings"`
}

// The kinds of metric that can be queried.
const (
	Simple     = "simple"
	Ratio      = "ratio"
	Derived    = "derived"
	Cumulative = "cumulative"
)

// Metric is a number that can be asked for.
type Metric struct {
	Resource
	Type   string         `yaml:"type,required"`
	Filter *yamlfile.Node `yaml:"filter"`
	// Grain is that of a metric_time which names none.
	Grain  Grain        `yaml:"time_granularity"`
	Params MetricParams `yaml:"type_params"`
}

// MetricParams has the parameters of every kind of metric.
type MetricParams struct {
	Measure     *MeasureInput  `yaml:"measure"`
	Numerator   *MetricInput   `yaml:"numerator"`
	Denominator *MetricInput   `yaml:"denominator"`
	Metrics     []*MetricInput `yaml:"metrics"`
	Expr        string         `yaml:"expr"`
	// Window and GrainToDate are the older places for those of Cumulative, to which they are moved.
	Window      string           `yaml:"window"`
	GrainToDate Grain            `yaml:"grain_to_date"`
	Cumulative  CumulativeParams `yaml:"cumulative_type_params"`
	_           struct{}         `ignore:"conversion_type_params input_measures"`
}

// CumulativeParams say how far back a cumulative metric reaches.
type CumulativeParams struct {
	Window      string `yaml:"window"`
	GrainToDate Grain  `yaml:"grain_to_date"`
	// PeriodAgg gives a week or a month one value from those of its days. It is "first" when empty.
	PeriodAgg string `yaml:"period_agg" enum:"first last average"`
}

// MeasureInput is the measure of a simple or cumulative metric.
type MeasureInput struct {
	Pos             diag.Pos
	Name            string         `yaml:"name,required,short"`
	Filter          *yamlfile.Node `yaml:"filter"`
	JoinToTimeSpine bool           `yaml:"join_to_timespine"`
	FillNullsWith   *int           `yaml:"fill_nulls_with"`
	_               struct{}       `ignore:"alias"`
}

// MetricInput is a part of a ratio or a derived metric.
type MetricInput struct {
	Pos           diag.Pos
	Name          string         `yaml:"name,required,short"`
	Filter        *yamlfile.Node `yaml:"filter"`
	Alias         string         `yaml:"alias"`
	OffsetWindow  string         `yaml:"offset_window"`
	OffsetToGrain Grain          `yaml:"offset_to_grain"`
}

// SavedQuery is a query with a name.
type SavedQuery struct {
	Resource
	Params struct {
		Metrics []string       `yaml:"metrics,required"`
		GroupBy *yamlfile.Node `yaml:"group_by"`
		Where   *yamlfile.Node `yaml:"where"`
		OrderBy *yamlfile.Node `yaml:"order_by"`
		Limit   *int           `yaml:"limit"`
	} `yaml:"query_params,required"`
	_ struct{} `ignore:"exports"`
}

// Inputs lists the metrics that a ratio or a derived metric is made from.
func (m *Metric) Inputs() []*MetricInput {
	switch {
	case m.Type == Derived:
		return m.Params.Metrics
	case m.Type == Ratio && m.Params.Numerator != nil && m.Params.Denominator != nil:
		return []*MetricInput{m.Params.Numerator, m.Params.Denominator}
	}
	return nil
}

// IsTime reports whether the dimension has grains.
func (d *Dimension) IsTime() bool { return d.Type == "time" }

// Texts lists a value that may be one text or several.
func Texts(written *yamlfile.Node) []*yamlfile.Node {
	if written.IsNull() {
		return nil
	}
	if written.Kind == yamlfile.List {
		return written.Items
	}
	return []*yamlfile.Node{written}
}
