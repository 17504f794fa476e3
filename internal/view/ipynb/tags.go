package ipynb

import (
	"encoding/json"
	"slices"
)

// MayFail reports whether a cell has the tag with which nbconvert and JupyterLab go on after its error.
func (c *Cell) MayFail() bool {
	var metadata struct {
		Tags []string `json:"tags"`
	}
	_ = json.Unmarshal(c.Metadata, &metadata) // metadata of another shape has no tags
	return slices.Contains(metadata.Tags, "raises-exception")
}
