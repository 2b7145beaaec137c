local steps = require("steps")

local function marks(code, line)
  steps.eventually(code .. " on line " .. line, function()
    return vim.iter(vim.diagnostic.get(0, { lnum = line - 1 })):any(function(finding)
      return finding.code == code
    end)
  end)
end

local function save_adapter(pattern, text)
  steps.open("native/src/adapter.c")
  steps.substitute(pattern, text)
  vim.cmd("silent write")
end

steps.listen()
steps.open("src/api.aug")
steps.sees_hint("the library needs to be built")
steps.apply_action([[>>> \zscount]], "Build the library")
steps.sees_hint("= 42")

save_adapter("return 42;", "return missing;")
marks("build/compile", 4)
save_adapter("return missing;", "return *nowhere;")
marks("eval/crash", 4)
save_adapter([[^    return \*nowhere;]], "    void *malloc(unsigned long); return malloc(4000) ? 44 : 0;")
steps.open("src/api.aug")
steps.sees_hint("= 44")

save_adapter("demo_peek", "renamed_peek")
steps.open("src/api.aug")
steps.sees_hint("not run: `_peek`")
vim.ui.input = function(_, answer)
  answer("absent.so")
end
steps.apply_action([[>>> \zs_peek]], "Choose a library")
steps.hears("absent.so. Build it first")
save_adapter("renamed_peek", "demo_peek")
steps.open("src/api.aug")

vim.cmd("AugAudit")
steps.hears("Audited 2 entries: found 1 broken promise")
steps.go_to("extern C _count")
steps.run_lens("Audit")
steps.hears("Audited `api._count`: found 1 broken promise")
vim.cmd("600AugFuzz _peek")
steps.hears("Fuzzing api._peek")
steps.hears(", 1 found")
vim.cmd("AugStop")
steps.hears("Stopped. Fuzzed")
steps.open("native/src/adapter.c")
marks("promise/leak", 4)
marks("promise/crash", 8)
steps.apply_action([[return \*nowhere]], "Insert the reproducer")
marks("eval/crash", 8)

local function save_descriptor()
  vim.cmd("normal! ggA ")
  vim.cmd("silent write")
end

local function is_pinned()
  local digest = vim.fn.sha256(vim.fn.join(vim.fn.readfile("native.abi.json", "b"), "\n"))
  return table.concat(vim.fn.readfile("aug-package.json")):find(digest, 1, true) ~= nil
end

steps.open("native.abi.json")
steps.eventually("both findings on their entries", function()
  return #vim.diagnostic.get(0) == 2
end)
save_descriptor()
steps.eventually("the new digest on disk", is_pinned)

local client = vim.lsp.get_clients({ bufnr = 0 })[1]
client:notify("workspace/didChangeConfiguration", { settings = { augLsp = { repinOnSave = false } } })
save_descriptor()
-- An edit would be asked for before this is answered.
assert(client:request_sync("augLsp/status", { uri = vim.uri_from_bufnr(0) }, 60000, 0))
assert(not is_pinned() and not vim.bo[vim.fn.bufnr("aug-package.json")].modified)

vim.fn.writefile({ 'build = "sleep 600"' }, "aug-lsp.toml")
vim.cmd("AugBuild")
steps.hears("run the shell command `sleep 600`")
steps.hears("Building peeking: Running `sleep 600`")
vim.cmd("AugStop")
steps.hears("The build was cancelled")
steps.finish()
