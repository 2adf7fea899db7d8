package main

import "fmt"

func workloadClasses() Row {
	// The two counters have the same labels, so "or" would keep only one of them. Each gets a label of its own.
	from := func(source string) string {
		rate := rateBy("class", "gpu_"+source+"_class_seconds_total")
		return fmt.Sprintf(`label_replace(%s, "source", "%s", "", "")`, rate, source)
	}
	const note = "By the kernels' names, in and out of graphs, and summed over processes. " + howToSplit

	return row("What kernels do",
		graph("Time by class", "percentunit",
			query("{{class}}", fmt.Sprintf("sum by (class) (%s or %s)", from("kernel"), from("graph"))),
		).stacked().withNote(note),
	)
}
