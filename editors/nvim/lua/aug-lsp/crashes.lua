--- Starts a server again after it has crashed, unless it keeps crashing. neovim alone would leave it stopped.
local M = {}

local MAX_RESTARTS = 2
local MEMORY_SECONDS = 180
local SIGTERM = 15

---@type table<string, integer[]> the times of recent crashes, by the project's root
local crashes = {}

local function restart(config, buffers)
  local root, now = config.root_dir or "", os.time()
  crashes[root] = vim.tbl_filter(function(time)
    return now - time < MEMORY_SECONDS
  end, crashes[root] or {})
  table.insert(crashes[root], now)
  if #crashes[root] > MAX_RESTARTS then
    vim.notify("aug-lsp keeps crashing, so nothing is checked now. :edit starts it again.", vim.log.levels.ERROR)
    return
  end
  for _, buffer in ipairs(buffers) do
    if vim.api.nvim_buf_is_loaded(buffer) then
      vim.lsp.start(config, { bufnr = buffer })
    end
  end
end

--- A client's `on_exit`. One that was asked to stop, or that never came up, stays stopped.
function M.on_exit(code, signal, client_id)
  local client = vim.lsp.get_client_by_id(client_id)
  local has_crashed = signal ~= SIGTERM and (code ~= 0 or signal ~= 0)
  if not (has_crashed and client and client.initialized) or client._is_stopping then
    return
  end
  local buffers = vim.tbl_keys(client.attached_buffers)
  -- neovim takes two turns of its loop to forget the old client.
  vim.defer_fn(function()
    restart(client.config, buffers)
  end, 100)
end

return M
