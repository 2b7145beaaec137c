local M = {}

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
