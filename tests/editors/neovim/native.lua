local steps = require("steps")

local messages, progress = {}, {}
vim.lsp.handlers["window/showMessage"] = function(_, parameters)
  table.insert(messages, parameters.message)
end
vim.lsp.handlers["window/showMessageRequest"] = function(_, parameters)
  return parameters.actions[1]
end
vim.api.nvim_create_autocmd("LspProgress", {
  callback = function(event)
    table.insert(progress, event.data.params.value.title)
  end,
})

local function hears(list, text)
  steps.eventually("hearing " .. text, function()
    return table.concat(list, "\n"):find(text, 1, true) ~= nil
  end)
end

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

vim.cmd("AugAudit")
hears(messages, "Audited 2 entries: found 1 broken promise")
steps.go_to("extern C _peek")
steps.run_lens("Fuzz")
hears(progress, "Fuzzing api._peek")
steps.open("native/src/adapter.c")
marks("promise/leak", 4)
marks("promise/crash", 8)
steps.apply_action([[return \*nowhere]], "Insert the reproducer")
marks("eval/crash", 8)

vim.cmd("600AugFuzz")
hears(progress, "Fuzzing peeking")
vim.cmd("AugStop")
hears(messages, "Stopped.")

steps.open("native.abi.json")
vim.cmd("normal! ggA ")
vim.cmd("silent write")
steps.eventually("the new digest on disk", function()
  local digest = vim.fn.sha256(io.open("native.abi.json", "rb"):read("*a"))
  return io.open("aug-package.json"):read("*a"):find(digest, 1, true) ~= nil
end)
steps.finish()
