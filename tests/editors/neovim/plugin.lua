local steps = require("steps")

steps.open("src/api.aug")
assert(vim.bo.filetype == "augscript")
steps.sees_highlighting()
vim.treesitter.get_parser(0):parse()
steps.go_to("^extern")
local captures = vim.treesitter.get_captures_at_cursor()
assert(vim.startswith(captures[1], "keyword"), vim.inspect(captures))

vim.wo.foldmethod = "expr"
steps.go_to("return _tensor")
assert(vim.fn.foldlevel(".") > 0)
vim.wo.foldenable = false

vim.cmd("normal Gotwice(int n):\rreturn n * 2")
assert(vim.fn.getline("$"):match("^%s*"):len() == vim.fn.indent(vim.fn.line("$") - 1) + 4)
vim.cmd("undo")

for _, path in ipairs({ "aug-package.json", "native/include/own.h", "native/adapter.c" }) do
  steps.open(path)
end
local unrelated = { "tsconfig.json", "tools/helper.h", "../other/aug_x.h" }
for _, path in ipairs(unrelated) do
  vim.cmd("hide edit " .. path)
end
-- Attaching goes in order, so once this one is attached the others have had their turn.
steps.open("native.abi.json")
for _, path in ipairs(unrelated) do
  assert(#vim.lsp.get_clients({ bufnr = vim.fn.bufnr("^" .. path .. "$") }) == 0, path)
end
assert(#vim.lsp.get_clients() == 1)

steps.listen()
steps.open("src/api.aug")
vim.cmd("AugEval sum(tensor=tensor(values=[20.0, 22.0]))")
steps.hears("42.0 (with the bundled library")

steps.go_to([[>>> own Tensor t\>]])
vim.cmd(".,+1AugEval")
steps.hears("3.5 (with")

steps.run_lens("Trace")
steps.sees_in_a_window("release t")
steps.open("src/api.aug")

vim.cmd("AugTrustLibrary .aug-build/lib/libtensor.so")
steps.hears('libtensor.so"? Its code will run as you')
-- neovim sends its answer a moment after it has shown the question.
steps.eventually("the consent", function()
  local client = vim.lsp.get_clients({ bufnr = 0 })[1]
  local reply = client:request_sync("augLsp/status", { uri = vim.uri_from_bufnr(0) }, 60000, 0)
  return reply ~= nil and reply.result ~= nil and reply.result.trusted
end)
vim.cmd("AugEval sum(tensor=tensor(values=[1.0]))")
steps.hears("1.0 (with .aug-build/lib/libtensor.so)")

vim.cmd("checkhealth aug-lsp")
steps.sees_in_a_window("evaluation uses libtensor.so")
local report = table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), "\n")
assert(not report:find("ERROR") and not report:find("WARNING") and report:find("tree%-sitter folds"), report)
steps.finish()
