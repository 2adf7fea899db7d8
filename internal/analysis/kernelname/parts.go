package kernelname

// Parts is the identifiers in a kernel's name, by their places. The types of its parameters and its result are in none.
type Parts struct {
	Own       string   // the function's bare name
	Scopes    []string // the namespaces and classes that it is in
	Arguments []string // the bare names of its own template arguments
	Nested    []string // all in its template arguments, at any depth and with their scopes; each once
}

// PartsOf takes a name apart, mangled or not. One that is not C++'s is all Own.
func PartsOf(name string) Parts {
	root := parse(readable(name))
	parts := Parts{Own: root.name, Scopes: root.scopes}
	for _, arg := range root.args {
		parts.Arguments = append(parts.Arguments, arg.name)
	}
	parts.addNested(root.args, map[string]bool{})
	return parts
}

func (p *Parts) addNested(args []node, seen map[string]bool) {
	for _, arg := range args {
		for _, identifier := range append(arg.scopes, arg.name) {
			if !seen[identifier] {
				seen[identifier] = true
				p.Nested = append(p.Nested, identifier)
			}
		}
		p.addNested(arg.args, seen)
	}
}
