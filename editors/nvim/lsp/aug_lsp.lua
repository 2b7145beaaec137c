---@type vim.lsp.Config
return {
  cmd = { "aug-lsp", "--stdio" },
  -- No `filetypes`: neovim would detach an adapter written in any language that the list lacks.
  capabilities = {
    workspace = { workspaceEdit = { documentChanges = true }, codeLens = { refreshSupport = true } },
    experimental = { augLspSave = true, commands = { "augLsp.chooseLibrary" } },
  },
  handlers = vim.tbl_extend("error", require("aug-lsp.inline").handlers, {
    ["augLsp/save"] = require("aug-lsp.requests").save,
  }),
  commands = { ["augLsp.chooseLibrary"] = require("aug-lsp.requests").choose_library },
  on_exit = require("aug-lsp.crashes").on_exit,
  root_dir = function(buffer, on_dir)
    local belongs, root = require("aug-lsp.project").find(vim.api.nvim_buf_get_name(buffer))
    if belongs then
      on_dir(root)
    end
  end,
}
