--- The tree-sitter parser. It is built from the same checkout as the queries, so the two always agree.
local M = {}

local checkout = vim.fs.normalize(vim.uv.fs_realpath(debug.getinfo(1, "S").source:sub(2)) .. "/../../../../..")
local sources = checkout .. "/grammar/src"
-- Each clone has a parser of its own.
local built = ("%s/aug-lsp/august-%s.so"):format(vim.fn.stdpath("cache"), vim.fn.sha256(checkout):sub(1, 12))

---@type fun()[]? the callbacks that wait for the build under way
local waiting

--- Why there is no parser, if there is none.
---@type string?
M.problem = nil

local function modified(path)
  local status = vim.uv.fs_stat(path)
  return status and status.mtime.sec or 0
end

local function is_up_to_date()
  return vim.iter(vim.fs.dir(sources)):all(function(name)
    return modified(sources .. "/" .. name) < modified(built)
  end)
end

local function load()
  local succeeded, loaded, reason = pcall(vim.treesitter.language.add, "august", { path = built })
  M.problem = not (succeeded and loaded) and tostring(reason or loaded) or nil
  return M.problem == nil
end

---@param result vim.SystemCompleted
---@param output string
local function finish(result, output)
  local callbacks = waiting or {}
  waiting = nil
  if result.code ~= 0 then
    M.problem = "the parser did not compile: " .. result.stderr
  elseif vim.uv.fs_rename(output, built) and load() then
    for _, callback in ipairs(callbacks) do
      callback()
    end
    return
  end
  vim.notify_once("aug-lsp has no highlighting; see :checkhealth aug-lsp", vim.log.levels.WARN)
end

local function build()
  local compiler = vim.iter({ "cc", "gcc", "clang" }):find(function(name)
    return vim.fn.executable(name) == 1
  end)
  if not compiler then
    return finish({ code = 1, signal = 0, stderr = "no C compiler (cc, gcc or clang) is on PATH" }, built)
  end
  vim.fn.mkdir(vim.fs.dirname(built), "p")
  -- Another neovim may have the old file loaded, so that one is replaced and never overwritten.
  local output = built .. "." .. vim.uv.os_getpid()
  local command = { compiler, "-O1", "-shared", "-fPIC", "-I.", "parser.c", "scanner.c", "-o", output }
  vim.system(command, { cwd = sources, text = true }, function(result)
    vim.schedule(function()
      finish(result, output)
    end)
  end)
end

--- Calls back once the parser is loaded, building it in the background when it is missing or old.
---@param callback fun()
function M.when_ready(callback)
  if waiting then
    table.insert(waiting, callback)
  elseif modified(sources .. "/parser.c") == 0 then
    M.problem = sources .. " is missing: use the plugin from a whole clone of the repository"
  elseif is_up_to_date() and load() then
    callback()
  else
    waiting = { callback }
    build()
  end
end

return M
