package ledger

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
)

// object is parsed JSON. Its numbers keep their digits.
type object map[string]any

// parse reads a JSON object. No text gives an empty one.
func parse(text json.RawMessage) (object, error) {
	parsed := object{}
	if len(text) == 0 {
		return parsed, nil
	}
	if err := decode(text, &parsed); err != nil {
		return nil, err
	}
	if parsed == nil {
		return nil, errors.New("it holds null")
	}
	return parsed, nil
}

// decode is json.Unmarshal for a value that holds an object.
func decode(text []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		return err
	}
	if len(bytes.TrimSpace(text[decoder.InputOffset():])) > 0 {
		return errors.New("text follows its end")
	}
	return nil
}

// apply merges a patch into o.
func (o object) apply(patch object) {
	for name, value := range patch {
		inner, isObject := value.(map[string]any)
		switch {
		case value == nil:
			delete(o, name)
		case isObject:
			own, has := o[name].(map[string]any)
			if !has {
				own = map[string]any{}
				o[name] = own
			}
			object(own).apply(inner)
		default:
			o[name] = value
		}
	}
}

// patchTo returns the patch that turns o into next. A field that is null counts as absent.
func (o object) patchTo(next object) object {
	patch := object{}
	for name, value := range o {
		if value != nil && next[name] == nil {
			patch[name] = nil
		}
	}
	for name, value := range next {
		own, wasObject := o[name].(map[string]any)
		inner, isObject := value.(map[string]any)
		if wasObject && isObject {
			if changed := object(own).patchTo(inner); len(changed) > 0 {
				patch[name] = changed
			}
		} else if value != nil && !reflect.DeepEqual(o[name], value) {
			patch[name] = value
		}
	}
	return patch
}
