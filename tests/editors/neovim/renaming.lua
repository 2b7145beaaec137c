local steps = require("steps")

local SYMBOL = "aug_torch_tensor_sum_v1"
local ADAPTER = "native/src/adapter.cpp"

local function has(path, text)
  local lines = vim.api.nvim_buf_get_lines(vim.fn.bufnr(path), 0, -1, true)
  return table.concat(lines, "\n"):find(text, 1, true) ~= nil
end

local function rename(name)
  steps.go_to(SYMBOL)
  vim.lsp.buf.rename(name)
end

-- The adapter is edited before the server starts, and has a server of its own, as it would have clangd.
vim.cmd("edit " .. ADAPTER)
local adapter = vim.api.nvim_get_current_buf()
vim.lsp.start({
  name = "neighbour",
  cmd = function()
    return {
      request = function(_, _, reply)
        reply(nil, { capabilities = { renameProvider = true, textDocumentSync = 1 } })
        return true, 1
      end,
      notify = function() end,
      is_closing = function() end,
      terminate = function() end,
    }
  end,
})
vim.api.nvim_buf_set_lines(adapter, 0, 0, true, { "int unsaved;" })
vim.cmd("let &undolevels = &undolevels")

steps.open("native.abi.json")
rename("aug_total")
steps.eventually("the rename", function()
  return has(ADAPTER, "aug_total")
end)
assert(has(ADAPTER, " aug_total(") and not has(ADAPTER, SYMBOL))
local renaming = vim.lsp.get_clients({ bufnr = adapter, method = "textDocument/rename" })
assert(#renaming == 1 and renaming[1].name == "neighbour" and #vim.lsp.get_clients({ bufnr = adapter }) == 2)

-- Once the rename is saved, only the buffers have the old name.
vim.cmd("silent wall")
for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
  vim.api.nvim_buf_call(buffer, function()
    vim.cmd("silent undo")
  end)
end
assert(has(ADAPTER, SYMBOL) and has(ADAPTER, "int unsaved;"))

-- An answer for a text that has changed meanwhile is dropped whole.
local client, refusal = vim.lsp.get_clients({ name = "aug_lsp" })[1], nil
steps.go_to(SYMBOL)
local parameters = vim.tbl_extend("error", vim.lsp.util.make_position_params(0, client.offset_encoding), { newName = "x" })
client:request("textDocument/rename", parameters, function(failure, result)
  refusal = result and "an edit" or failure.message
end, 0)
vim.api.nvim_buf_set_lines(adapter, 0, 0, true, { "// later" })
steps.eventually("the answer", function()
  return refusal ~= nil
end)
-- A server that is slow to answer sees the edit, and refuses by itself.
assert(refusal:find("nothing was changed") or refusal:find("edited meanwhile"), refusal)

rename("aug_again")
steps.eventually("the second rename", function()
  return has("native.abi.json", "aug_again")
end)
vim.cmd("silent wall")
steps.finish()
