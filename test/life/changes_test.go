package life_test

import "slices"

// changes are what may happen to a source between two runs.
var changes = []step{
	{"delivery", 5, inSomeSource((*life).deliver)},
	{"delivery is late", 5, inSomeSource((*life).deliverLate)},
	{"delivery is split", 2, inSomeSource((*life).deliverSplit)},
	{"rest of a split delivery comes", 6, inSomeSource((*life).deliverRest)},
	{"delivery is repeated", 1, inSomeSource((*life).repeat)},
	{"delivery is edited", 2, inSomeSource((*life).edit)},
	{"file or batch is archived", 4, inSomeSource((*life).archive)},
	{"whole source is away", 1, inSomeSource((*life).archiveAll)},
	{"row leaves a delivery", 2, inSomeSource((*life).shrink)},
	{"archived rows are restored", 5, inSomeSource((*life).restore)},
	{"file moves to another folder", 1, inSomeSource((*life).move)},
	{"delivery has a rejected row", 8, inSomeSource((*life).deliverWithReject)},
	{"unloaded file is corrected", 8, inSomeSource((*life).correct)},
}

func inSomeSource(change func(*life, *source) bool) func(*life) bool {
	return func(l *life) bool {
		if l.oneIn(4) {
			return change(l, pick(l, l.sources))
		}
		return change(l, l.sources[0])
	}
}

// drawPiece makes a delivery. It has few values, so that they often repeat and return.
func (l *life) drawPiece(s *source, on int) *piece {
	p := &piece{day: on}
	for len(p.rows) == 0 {
		for _, person := range people[:min(len(people), 2+len(s.pieces))] {
			colour := pick(l, colours[:2])
			for _, club := range clubs[:2+l.random.IntN(2)] {
				if l.random.IntN(5) < 2 {
					p.rows = append(p.rows, record{s.name, day(on), person, club, colour, 1 + l.random.IntN(2)})
				}
			}
		}
	}
	return p
}

func (l *life) put(s *source, p *piece, how string) bool {
	s.put(p)
	l.tell("%s %s, for day %d: %v", s.pathOf(p), how, p.day, p.rows)
	return true
}

// nextDay leaves room for late deliveries.
func (l *life) nextDay(s *source) int {
	if l.today == 0 || slices.ContainsFunc(s.pieces, func(p *piece) bool { return p.day == l.today }) {
		l.today += 2
	}
	return l.today
}

func (l *life) deliver(s *source) bool { return l.put(s, l.drawPiece(s, l.nextDay(s)), "arrives") }

func (l *life) deliverLate(s *source) bool {
	on := 1 + l.random.IntN(l.today)
	if slices.ContainsFunc(s.pieces, func(p *piece) bool { return p.day == on }) {
		return false
	}
	return l.put(s, l.drawPiece(s, on), "arrives late")
}

func (l *life) deliverSplit(s *source) bool {
	first := l.drawPiece(s, l.nextDay(s))
	if len(first.rows) > 1 {
		if l.oneIn(2) {
			slices.Reverse(first.rows)
		}
		cut := 1 + l.random.IntN(len(first.rows)-1)
		s.awaited = append(s.awaited, &piece{day: first.day, rows: slices.Clone(first.rows[cut:])})
		first.rows = first.rows[:cut]
	}
	l.put(s, first, "arrives as a first part")
	if s.form != oneFile && l.oneIn(2) {
		l.deliverRest(s)
	}
	return true
}

func (l *life) deliverRest(s *source) bool {
	if len(s.awaited) == 0 {
		return false
	}
	p := s.awaited[0]
	s.awaited = s.awaited[1:]
	return l.put(s, p, "arrives as the second part")
}

func (l *life) repeat(s *source) bool {
	p := pick(l, s.pieces)
	again := &piece{day: p.day, rows: slices.Clone(p.rows)}
	if p.isUnloaded || s.hasUnloaded(again) {
		return false
	}
	return l.put(s, again, "repeats "+p.name)
}

// hasUnloaded reports whether a file would stay out as the copy of an unloaded one, which the model does not follow.
func (s *source) hasUnloaded(p *piece) bool {
	return s.form != inTable && slices.ContainsFunc(s.pieces, func(other *piece) bool { return other.isUnloaded && other.csv() == p.csv() })
}

// pickThere draws a piece that the source holds, or nil.
func (l *life) pickThere(s *source) *piece {
	if len(s.there()) == 0 {
		return nil
	}
	return pick(l, s.there())
}

// edit corrects a person's colour or a size, in every copy and part of a delivery.
func (l *life) edit(s *source) bool {
	p := l.pickThere(s)
	if p == nil || s.keepsHistory && !s.byLanding { // both editions would stay for good
		return false
	}
	old := pick(l, p.rows)
	edited := old
	if l.oneIn(2) {
		edited.colour = pick(l, without(colours, []string{old.colour}))
	} else {
		edited.size = 3 - old.size
	}
	for _, other := range where(slices.Concat(s.pieces, s.awaited), func(p *piece) bool { return !p.isUnloaded }) {
		for _, rows := range [][]record{other.rows, other.lost} {
			for i, r := range rows {
				if r.isEditionOf(old) {
					rows[i] = edited
				} else if r.at == old.at && r.person == old.person {
					rows[i].colour = edited.colour
				}
			}
		}
	}
	l.tell("in %s, [%v] is edited to [%v]", s.pathOf(p), old, edited)
	return true
}

func (l *life) archive(s *source) bool {
	p := l.pickThere(s)
	if p == nil {
		return false
	}
	p.isAway = true
	l.tell("%s is archived", s.pathOf(p))
	return true
}

func (l *life) archiveAll(s *source) bool {
	if len(s.there()) == 0 {
		return false
	}
	for _, p := range s.there() {
		p.isAway = true
	}
	l.tell("all of %s is away", s.name)
	return true
}

func (l *life) shrink(s *source) bool {
	p := l.pickThere(s)
	if p == nil || len(p.rows) < 2 {
		return false
	}
	gone := []record{pick(l, p.rows)}
	p.rows, p.lost = without(p.rows, gone), append(p.lost, gone...)
	l.tell("%v leaves %s", gone, s.pathOf(p))
	return true
}

func (l *life) restore(s *source) bool {
	missed := where(s.pieces, func(p *piece) bool { return !p.isUnloaded && (p.isAway || len(p.lost) > 0) })
	if len(missed) == 0 {
		return false
	}
	p := pick(l, missed)
	if s.hasUnloaded(p) {
		return false
	}
	if !p.isAway {
		p.rows, p.lost = slices.Concat(p.rows, p.lost), nil
	} else if s.form == manyFiles && l.oneIn(2) {
		p.folder += "old"
	}
	return l.put(s, p, "is restored")
}

func (l *life) move(s *source) bool {
	p := l.pickThere(s)
	if p == nil || s.form != manyFiles {
		return false
	}
	p.folder += "old"
	l.tell("%s moves to %s", p.name, s.pathOf(p))
	return true
}
