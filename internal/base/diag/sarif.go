package diag

import (
	"io"
	"net/url"
	"strings"
)

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name    string      `json:"name"`
			Version string      `json:"version"`
			Rules   []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	ColumnKind string        `json:"columnKind"`
	Results    []sarifResult `json:"results"`
}

type sarifRule struct {
	ID               string    `json:"id"`
	ShortDescription sarifText `json:"shortDescription"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifResult struct {
	RuleID           string          `json:"ruleId"`
	Level            string          `json:"level"`
	Message          sarifText       `json:"message"`
	Locations        []sarifLocation `json:"locations"`
	RelatedLocations []sarifLocation `json:"relatedLocations,omitempty"`
}

type sarifLocation struct {
	PhysicalLocation struct {
		ArtifactLocation struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine   int `json:"startLine"`
			StartColumn int `json:"startColumn"`
		} `json:"region"`
	} `json:"physicalLocation"`
	Message sarifText `json:"message,omitzero"`
}

// WriteSARIF writes a SARIF 2.1.0 log.
func (l List) WriteSARIF(w io.Writer, version string) error {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: []sarifResult{}}
	run.Tool.Driver.Name, run.Tool.Driver.Version = "argocd-fanout", version
	for _, code := range Codes {
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, sarifRule{code.ID, sarifText{code.Summary}})
	}
	// SARIF reads [text](target) as a link.
	plain := strings.NewReplacer("[", `\[`, "]", `\]`)
	for _, f := range l {
		text := f.Message
		if f.Hint != "" {
			text += "\nhint: " + f.Hint
		}
		result := sarifResult{
			RuleID: f.Code.ID, Level: f.Code.Severity.String(), Message: sarifText{plain.Replace(text)},
			// GitHub refuses a whole log if one result has no location.
			Locations: []sarifLocation{locate(f.At.Or(AtPath(".")), "")},
		}
		for _, related := range f.Related {
			result.RelatedLocations = append(result.RelatedLocations,
				locate(related.At, plain.Replace(related.Message)))
		}
		run.Results = append(run.Results, result)
	}
	return WriteIndented(w, sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

func locate(at Pos, message string) sarifLocation {
	location := sarifLocation{Message: sarifText{message}}
	physical := &location.PhysicalLocation
	physical.ArtifactLocation.URI = (&url.URL{Path: at.Path()}).String()
	physical.Region.StartLine, physical.Region.StartColumn = at.LineColumn()
	return location
}
