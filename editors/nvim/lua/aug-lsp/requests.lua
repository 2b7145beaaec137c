--- What the server asks of neovim beyond LSP. docs/server.md describes both.
local M = {}

--- Saves the manifest once its digest has been re-pinned.
function M.save(_, parameters)
  local buffer = vim.uri_to_bufnr(parameters.uri)
  if vim.api.nvim_buf_is_loaded(buffer) then
    vim.api.nvim_buf_call(buffer, function()
      vim.cmd("silent update")
    end)
  end
end

--- The server asks for consent itself. With an empty answer it lists the libraries that it has found.
function M.choose_library()
  vim.ui.input({ prompt = "Library (empty to list the project's): ", completion = "file" }, function(path)
    if path then
      vim.cmd.AugTrustLibrary({ args = path ~= "" and { path } or {} })
    end
  end)
end

return M
