if vim.g.loaded_aug_lsp or vim.fn.has("nvim-0.11") == 0 then
  return
end
vim.g.loaded_aug_lsp = true

vim.filetype.add({ extension = { aug = "augscript" } })
vim.treesitter.language.register("august", "augscript")

-- An autocommand, because a user's own `on_attach` would replace ours.
vim.api.nvim_create_autocmd("LspAttach", {
  group = vim.api.nvim_create_augroup("aug-lsp", {}),
  callback = function(event)
    local client = vim.lsp.get_client_by_id(event.data.client_id)
    if not client or client.name ~= "aug_lsp" then
      return
    end
    require("aug-lsp.buffers").manage(client)
    if vim.bo[event.buf].filetype == "augscript" then
      require("aug-lsp.inline").show(event.buf)
    end
  end,
})

vim.api.nvim_create_user_command("AugTrustLibrary", function(command)
  local path = command.fargs[1]
  if path and path ~= "bundled" then
    path = vim.fs.abspath(vim.fs.normalize(path))
  end
  require("aug-lsp").execute("trustLibrary", { path = path })
end, { nargs = "?", complete = "file", desc = "Let aug-lsp load a library of this project" })

vim.api.nvim_create_user_command("AugDistrustLibrary", function()
  require("aug-lsp").execute("distrustLibrary", {})
end, { desc = "Go back to aug-lsp's bundled library" })

vim.api.nvim_create_user_command("AugEval", function(command)
  local lines = vim.api.nvim_buf_get_lines(0, command.line1 - 1, command.line2, true)
  local selected = { code = table.concat(lines, "\n"), line = command.line1 - 1 }
  require("aug-lsp").execute("evaluate", command.args ~= "" and { code = command.args } or selected)
end, { nargs = "?", range = true, desc = "Evaluate the argument, or these lines, in the scope of this module" })

vim.api.nvim_create_user_command("AugBuild", function()
  require("aug-lsp").execute("build", {})
end, { desc = "Build this package's library, now and on each save" })

vim.api.nvim_create_user_command("AugAudit", function(command)
  require("aug-lsp").execute("audit", { entry = command.fargs[1] })
end, { nargs = "?", desc = "Audit the calls that this package's cases make, or those of one entry" })

vim.api.nvim_create_user_command("AugFuzz", function(command)
  require("aug-lsp").execute("fuzz", { entry = command.fargs[1], seconds = command.count > 0 and command.count or nil })
end, { nargs = "?", count = true, desc = "Fuzz this package, or one entry, for [count] seconds" })

vim.api.nvim_create_user_command("AugStop", function()
  require("aug-lsp").execute("stop", {})
end, { desc = "Stop a build, an audit or the fuzzer" })
