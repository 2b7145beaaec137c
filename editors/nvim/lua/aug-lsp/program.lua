--- The server's program. When that is missing, neovim starts nothing and writes only to its log.
local M = {}

M.REMEDY = "Run `pipx install .` in your clone of aug-lsp, or name the program: "
  .. 'vim.lsp.config("aug_lsp", { cmd = { "/path/to/aug-lsp" } })'

---@return string? program nil if the user's `cmd` is a function
function M.name()
  local command = vim.lsp.config.aug_lsp.cmd
  return type(command) == "table" and command[1] or nil
end

---@return string? problem
function M.problem()
  local program = M.name()
  return program and vim.fn.executable(program) == 0 and program .. " was not found" or nil
end

--- Early releases of neovim 0.11 cannot tell.
function M.is_enabled()
  return not vim.lsp.is_enabled or vim.lsp.is_enabled("aug_lsp")
end

function M.warn_if_missing()
  local problem = M.is_enabled() and M.problem()
  if problem then
    vim.notify_once(("aug-lsp: %s, so nothing is checked. %s"):format(problem, M.REMEDY), vim.log.levels.WARN)
  end
end

return M
