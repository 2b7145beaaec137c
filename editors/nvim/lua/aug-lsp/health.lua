local M = {}

local function check_server()
  local program = require("aug-lsp.program")
  local name, problem = program.name(), program.problem()
  if problem then
    vim.health.error(problem, program.REMEDY)
  elseif name then
    local result = vim.system({ name, "--version" }, { text = true }):wait(60000)
    if result.code == 0 then
      vim.health.ok(("%s at %s"):format(vim.trim(result.stdout), vim.fn.exepath(name)))
    else
      vim.health.error(name .. " does not run: " .. result.stderr)
    end
  end
  if not program.is_enabled() then
    vim.health.warn("the server is not enabled", 'Add vim.lsp.enable("aug_lsp") to your configuration.')
  end
end

local function check_parser()
  local parser, ready = require("aug-lsp.parser"), false
  parser.when_ready(function()
    ready = true
  end)
  vim.wait(60000, function()
    return ready or parser.problem ~= nil
  end)
  if not ready then
    vim.health.error(parser.problem or "the parser is still being built")
    return
  end
  for _, name in ipairs({ "highlights", "indents", "folds" }) do
    local succeeded, query = pcall(vim.treesitter.query.get, "august", name)
    if succeeded and query then
      vim.health.ok("tree-sitter " .. name)
    else
      vim.health.error(("the %s query does not load: %s"):format(name, query or "it is missing"))
    end
  end
end

local function check_projects()
  for _, client in ipairs(vim.lsp.get_clients({ name = "aug_lsp" })) do
    local buffer = next(client.attached_buffers)
    local reply = buffer and client:request_sync("augLsp/status", { uri = vim.uri_from_bufnr(buffer) }, 60000, buffer)
    local status = reply and reply.result
    if status then
      vim.health.info(("%s: evaluation uses %s"):format(vim.uri_to_fname(status.project), status.library.name))
      for _, library in ipairs(status.untrusted) do
        vim.health.info(("%s runs only after :AugTrustLibrary"):format(library.path))
      end
    end
  end
end

function M.check()
  vim.health.start("aug-lsp")
  if vim.fn.has("nvim-0.11") == 0 then
    vim.health.error("neovim 0.11 or later is needed")
    return
  end
  check_server()
  check_parser()
  check_projects()
end

return M
