---@type vim.lsp.Config
return {
  cmd = { "aug-lsp", "--stdio" },
  filetypes = { "augscript", "json", "toml", "yaml", "c", "cpp" },
  root_dir = function(buffer, on_dir)
    local belongs, root = require("aug-lsp.project").find(vim.api.nvim_buf_get_name(buffer))
    if belongs then
      on_dir(root)
    end
  end,
}
