package passes

import "irlab/passes/internal/pass"

// supporting lists the passes that prepare loops for LICM and tidy up after it.
var supporting = []*pass.Pass{}
