local steps = require("steps")

steps.open("src/api.aug")
steps.sees_findings("error ownership symbol thread")

steps.go_to("_values")
vim.lsp.buf.hover()
steps.sees_in_a_window("aug_torch_tensor_values_v1")

steps.apply_action("_add", "Declare `unless TensorError`")
steps.sees_findings("ownership symbol thread")
steps.apply_action([[_sum(\zsown]], "Remove `own`")
steps.sees_findings("symbol thread")
steps.apply_action("_liveBuffers", "Change the descriptor")
steps.sees_findings("thread")
steps.open("native.abi.json")
steps.apply_action("any", "caller")
steps.sees_findings("")

-- An unsaved edit of the descriptor reaches the source. The digest is stale too.
steps.substitute('"left"', '"lhs"')
steps.sees_findings("manifest signature")
assert(#vim.diagnostic.get(vim.fn.bufnr("src/api.aug")) == 1)
steps.substitute('"lhs"', '"left"')
steps.sees_findings("")

steps.open("src/api.aug")
steps.go_to("_sum")
vim.lsp.buf.rename("_total")
steps.sees_in_a_window("extern C _total(")

steps.sees_hint("Tensor [5.0, 7.0, 9.0]")
steps.substitute([[\[\zs1\ze.0, 2.0, 3.0]], "8")
steps.sees_hint("Tensor [12.0, 7.0, 9.0]")
steps.sees_findings("eval")
steps.substitute([[\[\zs8\ze.0, 2.0, 3.0]], "1")
steps.sees_findings("")

vim.cmd("wall")
steps.finish()
