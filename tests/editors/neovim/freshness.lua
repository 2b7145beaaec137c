local steps = require("steps")

--- Whether a hint or a lens is drawn. neovim may know of a newer one than it draws.
local function draws(text)
  vim.cmd("redraw!")
  return vim.inspect(vim.api.nvim_buf_get_extmarks(0, -1, 0, -1, { details = true })):find(text, 1, true) ~= nil
end

local function sees(text)
  steps.eventually("drawing " .. text, function()
    return draws(text)
  end)
end

local function rebuild_base(number)
  local source = ("int base(void) { return %d; }"):format(number)
  assert(vim.system({ "cc", "-shared", "-xc", "-", "-o", "deps/base.part" }, { stdin = source }):wait().code == 0)
  assert(vim.uv.fs_rename("deps/base.part", "deps/libbase.so"))
end

local function crash()
  local old = vim.lsp.get_clients({ bufnr = 0 })[1]
  local started = vim.fn.readfile("../started")
  vim.uv.kill(tonumber(started[#started]), "sigkill")
  steps.eventually("the server's end", function()
    return vim.lsp.get_client_by_id(old.id) == nil
  end)
end

steps.listen()
vim.o.lines = 60
vim.lsp.config("aug_lsp", { cmd = { "sh", "-c", "echo $$ >> ../started; exec aug-lsp" } })
steps.open("src/api.aug")
steps.substitute("int turns = 0", "int turns = 00")
steps.substitute("int turns = 00", "int turns = 0")
-- neovim draws lenses only for the lines on screen.
steps.go_to("return _open")
vim.cmd("normal! zt")
sees("Use libshelf.so")
vim.cmd("AugTrustLibrary libshelf.so")
steps.eventually("the lens to go", function()
  return not draws("Use libshelf.so") and draws("Run case")
end)
sees("= 84")

rebuild_base(41)
sees("= 86")
steps.sees_findings("eval eval eval")
vim.cmd("hide enew")
rebuild_base(40)
steps.sees_findings("")
steps.open("src/api.aug")
sees("= 84")

-- Each row is stopped after ten seconds, and all of them outlast the test's patience.
steps.substitute([[spine\zs":]], '" for row in [' .. ("(0,), "):rep(9) .. "(0,)]:")
steps.substitute("turns < 0", "turns < 1")
sees("outdated: 42")
steps.substitute("turns < 1", "turns < 0")
steps.substitute(" for row in .*", ":")

steps.go_to("left + 1")
vim.cmd("AugEval")
steps.hears("43 (with libshelf.so)")

steps.substitute("count == 42", "count == 41")
steps.go_to("the book is new")
steps.run_lens("Run case")
steps.hears('assertion failed: `42 == 41`, in "the book is new"')

steps.open("src/lost.aug")
steps.go_to("says why")
steps.run_lens("Trace")
steps.sees_in_a_window("FAILED: assertion failed: `7 == 9`")
steps.sees_in_a_window("from the left to the right end")
vim.cmd("bwipeout lost.aug")

-- The next server has the unsaved text.
steps.open("src/api.aug")
for _, number in ipairs({ 39, 38 }) do
  crash()
  rebuild_base(number)
  sees("= " .. (number + 2) * 2)
end
steps.eventually("the unsaved text's failure", function()
  return vim.inspect(vim.diagnostic.get(0)):find("40 == 41", 1, true) ~= nil
end)
crash()
steps.hears("aug-lsp keeps crashing")
steps.sees_findings("")
assert(not draws("= 80"))
vim.cmd("edit!")
sees("= 80")

-- Another project gets a server of its own, and none of this one's consent.
steps.open("../drifted/src/api.aug")
steps.eventually("the other project's errors", function()
  return #vim.diagnostic.get(0) == 3
end)
assert(#vim.lsp.get_clients() == 2)

vim.lsp.config("aug_lsp", { cmd = { "/absent/aug-lsp" } })
vim.cmd("checkhealth aug-lsp")
steps.sees_in_a_window("/absent/aug-lsp was not found")
steps.sees_in_a_window("shelf: evaluation uses libshelf.so")
steps.sees_in_a_window("drifted: evaluation uses bundled")
steps.finish()
