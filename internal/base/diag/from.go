package diag

import (
	"context"
	"errors"
	"strings"
)

// From gives an error as diagnostics, which are at pos unless the error has its own positions.
func From(err error, pos Pos) List {
	var list List
	var one *Diagnostic
	switch {
	case errors.Is(err, context.Canceled):
		return List{Errorf(pos, "%s", strings.ReplaceAll(err.Error(), context.Canceled.Error(), "interrupted"))}
	case errors.As(err, &list):
		return list
	case errors.As(err, &one) && one.Pos == (Pos{}):
		placed := *one
		placed.Pos = pos
		return List{&placed}
	case errors.As(err, &one):
		return List{one}
	}
	return List{Errorf(pos, "%v", err)}
}
