// Package grafana reads the chart's dashboards, and asks a Prometheus what Grafana would ask it to show them.
// It knows only the parts of Grafana that those dashboards use.
package grafana

import (
	"encoding/json"
	"maps"
	"os"
)

// Dashboard is the part of a dashboard's file that decides its queries and links.
type Dashboard struct {
	UID        string
	Title      string
	Panels     []Panel // with the rows among them
	Templating struct {
		List []Variable
	}
}

// Panel is a panel, or a row.
type Panel struct {
	ID          int
	Type        string
	Title       string
	Description string
	Targets     []Target
	Panels      []Panel // of a collapsed row
	FieldConfig FieldConfig

	Transformations []struct {
		Options struct {
			RenameByName map[string]string // a table's titles, by their labels or by "Value #A" and so on
		}
	}
}

// FieldConfig says how a panel shows its values.
type FieldConfig struct {
	Defaults struct {
		Unit    string
		NoValue string // what the panel says when it is empty
		Min     *float64
		Custom  struct {
			AxisSoftMin *float64
			Stacking    *struct{ Mode string }
		}
	}
	Overrides []struct {
		Properties []struct {
			ID    string
			Value json.RawMessage
		}
	}
}

// Target is one of a panel's queries.
type Target struct {
	RefID        string
	Expr         string
	LegendFormat string
	Instant      bool
}

// Variable is one of a dashboard's.
type Variable struct {
	Type       string
	Name       string
	Query      string
	Regex      string
	IncludeAll bool
	AllValue   string
	Sort       int // 0 keeps the query's order
}

// Read reads a dashboard's file.
func Read(path string) (Dashboard, error) {
	var d Dashboard
	content, err := os.ReadFile(path)
	if err != nil {
		return d, err
	}
	err = json.Unmarshal(content, &d)
	return d, err
}

// OpenPanels returns those that show when the dashboard is opened.
func (d Dashboard) OpenPanels() []Panel {
	var open []Panel
	for _, panel := range d.Panels {
		if panel.Type != "row" {
			open = append(open, panel)
		}
	}
	return open
}

// AllPanels adds those of the collapsed rows.
func (d Dashboard) AllPanels() []Panel {
	all := d.OpenPanels()
	for _, row := range d.Panels {
		all = append(all, row.Panels...)
	}
	return all
}

// Columns returns the titles of a table's columns, by the names of their fields.
func (p Panel) Columns() map[string]string {
	titles := map[string]string{}
	for _, transformation := range p.Transformations {
		maps.Copy(titles, transformation.Options.RenameByName)
	}
	return titles
}

// Links returns the URLs of a table's links.
func (p Panel) Links() ([]string, error) {
	var urls []string
	for _, override := range p.FieldConfig.Overrides {
		for _, property := range override.Properties {
			if property.ID != "links" {
				continue
			}
			var links []struct{ URL string }
			if err := json.Unmarshal(property.Value, &links); err != nil {
				return nil, err
			}
			for _, link := range links {
				urls = append(urls, link.URL)
			}
		}
	}
	return urls, nil
}
