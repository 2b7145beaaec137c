local M = {}

--- Inlay hints and code lenses start switched off in neovim, and live values are shown through them.
---@param buffer integer
function M.show_inline_values(buffer)
  vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
  if vim.lsp.codelens.enable then
    vim.lsp.codelens.enable(true, { bufnr = buffer })
    return
  end
  local function refresh()
    vim.lsp.codelens.refresh({ bufnr = buffer })
  end
  local group = vim.api.nvim_create_augroup("aug-lsp.lenses." .. buffer, {})
  vim.api.nvim_create_autocmd({ "InsertLeave", "TextChanged" }, { group = group, buffer = buffer, callback = refresh })
  refresh()
end

--- Sends one of the server's commands about the current buffer. The server shows the outcome.
---@param name string
---@param argument table
function M.execute(name, argument)
  local client = vim.lsp.get_clients({ name = "aug_lsp", bufnr = 0 })[1]
  if not client then
    vim.notify("aug-lsp is not attached to this buffer; see :checkhealth aug-lsp", vim.log.levels.WARN)
    return
  end
  argument.uri = vim.uri_from_bufnr(0)
  client:request("workspace/executeCommand", { command = "augLsp." .. name, arguments = { argument } }, function(failure)
    if failure then
      vim.notify("aug-lsp: " .. failure.message, vim.log.levels.ERROR)
    end
  end)
end

return M
