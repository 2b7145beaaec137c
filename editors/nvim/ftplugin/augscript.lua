vim.bo.commentstring = "// %s"
vim.bo.comments = "s1:/*,mb:*,ex:*/,://,:#"
vim.bo.indentexpr = "v:lua.require'aug-lsp.indent'.of_line(v:lnum)"
vim.bo.indentkeys = "0},0),0],!^F,o,O"
vim.bo.shiftwidth = 4
vim.bo.softtabstop = -1
-- One nest of blocks cannot mix tabs and spaces, so a file that uses tabs keeps them.
vim.bo.expandtab = vim.fn.search([[^\t]], "nw") == 0
if not vim.bo.expandtab then
  vim.bo.shiftwidth = 0
end
vim.wo[0][0].foldexpr = "v:lua.vim.treesitter.foldexpr()"

-- Later, so that a plugin manager which loads the user's setup on this file type has done so.
vim.schedule(require("aug-lsp.program").warn_if_missing)

local buffer = vim.api.nvim_get_current_buf()
require("aug-lsp.parser").when_ready(function()
  if vim.api.nvim_buf_is_loaded(buffer) and vim.bo[buffer].filetype == "augscript" then
    vim.treesitter.start(buffer, "august")
  end
end)

vim.b.undo_ftplugin = "setlocal commentstring< comments< indentexpr< indentkeys< shiftwidth< softtabstop< expandtab<"
  .. " foldexpr< | call v:lua.vim.treesitter.stop()"

-- Styles for the server's semantic tokens. A colour scheme or the user may set others.
for modifier, style in pairs({ owned = "bold", borrowed = "italic", moved = "underline", native = "italic" }) do
  vim.api.nvim_set_hl(0, ("@lsp.mod.%s.augscript"):format(modifier), { [style] = true, default = true })
end
