package gpulog

// stack returns the pool's counterpart of one of the source's stacks, or 0 if there is no room for it.
func (m *member) stack(id uint32) uint32 {
	if id == 0 {
		return 0
	}
	if pooled, known := m.stacks[id]; known {
		return pooled
	}
	frame, caller, known := m.source.stacks.top(id)
	if !known {
		return 0
	}
	room := m.pool.totals.room
	if room.left < forBuckets {
		room.shed++
		return 0
	}

	pooledCaller := m.stack(caller)
	if pooledCaller == 0 && caller != 0 {
		return 0
	}
	pooled := m.pool.internStack(pooledCaller, frame)
	if m.stacks == nil {
		m.stacks = map[uint32]uint32{}
	}
	m.stacks[id] = pooled
	m.own.take(entryBytes)
	return pooled
}

func (p *pool) internStack(caller uint32, frame Frame) uint32 {
	table := &p.process.stacks
	functions := len(table.functions)
	calls := len(table.calls)
	id := p.process.InternStack(caller, frame)

	if len(table.functions) > functions {
		p.totals.take(bytesOfSum[Function]() + bytesOfText(frame.File+frame.Name))
	}
	if len(table.calls) > calls {
		p.totals.take(bytesOfSum[call]())
	}
	return id
}

// copyFrom adds one stack of another table under the same ids, and returns about how many bytes that took.
func (s *stackTable) copyFrom(other *stackTable, id uint32) (bytes int) {
	functions := len(s.functions)
	calls := len(s.calls)
	for {
		frame, caller, known := other.top(id)
		if !known {
			break
		}
		put(&s.calls, id, other.calls[id])
		put(&s.functions, other.calls[id].Function, frame.Function)
		bytes += bytesOfText(frame.File + frame.Name)
		id = caller
	}
	return bytes + (len(s.functions)-functions)*bytesOfSum[Function]() + (len(s.calls)-calls)*bytesOfSum[call]()
}
