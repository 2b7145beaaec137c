-- Semantic tokens, the call hierarchy, placeholders, and the way back from the header.
local steps = require("steps")

local function ask(method, params)
  local client = vim.lsp.get_clients({ bufnr = 0, name = "aug_lsp" })[1]
  params = params or vim.lsp.util.make_position_params(0, client.offset_encoding)
  return assert(client:request_sync(method, params, 60000, vim.api.nvim_get_current_buf())).result
end

--- Types a new line below a pattern, and accepts a completion as neovim's own completion does.
local function complete_below(pattern, indentation, label)
  steps.go_to(pattern)
  local line = vim.fn.line(".")
  vim.fn.append(line, indentation)
  vim.wo.virtualedit = "onemore"
  vim.api.nvim_win_set_cursor(0, { line + 1, #indentation })
  local items = ask("textDocument/completion").items
  local item = vim.iter(items):find(function(each)
    return each.label == label
  end)
  assert(item and item.insertTextFormat == 2, vim.inspect(item or items))
  vim.snippet.expand(item.textEdit.newText)
  vim.snippet.stop()
  return vim.fn.getline(line + 1, line + 2)
end

local function sees_token(pattern, modifier, style)
  steps.go_to(pattern)
  steps.eventually("the modifier " .. modifier, function()
    local token = (vim.lsp.semantic_tokens.get_at_pos() or {})[1]
    return token and token.modifiers[modifier]
  end)
  assert(vim.api.nvim_get_hl(0, { name = ("@lsp.mod.%s.augscript"):format(modifier) })[style])
end

steps.open("src/owning.aug")
sees_token("kept", "owned", "bold")
sees_token("lent", "borrowed", "italic")
sees_token([[=\zsgiven]], "moved", "underline")

steps.open("src/api.aug")
-- Values come after the check, so by then libclang has read the header.
steps.sees_hint("= 3.5")
sees_token([[return \zs_sum]], "native", "italic")

vim.lsp.buf.outgoing_calls()
steps.eventually("the C symbol below the extern", function()
  return (vim.fn.getqflist()[1] or {}).text == "aug_torch_tensor_sum_v1"
end)
vim.cmd("cclose")

steps.open("native/include/aug_torch.h")
steps.go_to("aug_torch_tensor_sum_v1")
vim.lsp.buf.definition()
steps.eventually("the extern", function()
  return vim.startswith(vim.api.nvim_get_current_line(), "extern C _sum")
end)

steps.go_to([[_tensor(List<float> \zsvalues]])
vim.lsp.buf.rename("items")
steps.eventually("the length in the prototype", function()
  return table.concat(vim.fn.getbufline("aug_torch.h", 1, "$")):find("*items, uint64_t items_length", 1, true) ~= nil
end)

local lines = complete_below("return _sum", "        ", "_add")
assert(lines[1] == "        _add(left=left, right=right)", vim.inspect(lines))
lines = complete_below("^sum(", "    ", "unsafe …")
assert(vim.deep_equal(lines, { "    unsafe:", "        pass" }), vim.inspect(lines))

steps.open("native.abi.json")
lines = complete_below([["functions"]], "    ", "more._twice")
assert(lines[1] == "    {" and lines[2]:match('^      "'), vim.inspect(lines))
steps.finish()
