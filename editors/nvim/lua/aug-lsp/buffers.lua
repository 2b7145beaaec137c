--- Sends the server every file that it may edit, since an edit made for the text on disk would damage unsaved text.
local M = {}

local EDITING = { ["textDocument/rename"] = true, ["codeAction/resolve"] = true, ["workspace/willRenameFiles"] = true }
local OUTDATED = "A file changed while aug-lsp worked out this edit, so nothing was changed. Try again."
local PATIENCE_MILLISECONDS = 5000

---@type table<integer, true> by the client's id
local managed = {}

--- Whether a buffer holds a file that this server is not sent.
local function is_undecided(client, buffer)
  return vim.api.nvim_buf_is_loaded(buffer)
    and vim.api.nvim_buf_get_name(buffer) ~= ""
    and vim.bo[buffer].buftype == ""
    and not vim.lsp.buf_is_attached(buffer, client.id)
end

--- Each project has a server of its own, and every server knows the files of all projects.
local function attach_if_owned(client, buffer, answer)
  if not (answer and answer.belongs and type(answer.project) == "string" and is_undecided(client, buffer)) then
    return
  end
  local project = vim.uv.fs_realpath(vim.uri_to_fname(answer.project))
  local _, root = require("aug-lsp.project").find(vim.fs.joinpath(project or "", "native.abi.json"))
  if root == (client.root_dir and vim.uv.fs_realpath(client.root_dir)) then
    vim.b[buffer].aug_lsp_is_guest = not require("aug-lsp.project").find(vim.api.nvim_buf_get_name(buffer))
    vim.lsp.buf_attach_client(buffer, client.id)
  end
end

local function consider(client, buffer)
  if is_undecided(client, buffer) then
    client:request("augLsp/belongs", { uri = vim.uri_from_bufnr(buffer) }, function(_, answer)
      attach_if_owned(client, buffer, answer)
    end, buffer)
  end
end

--- A new setting or `#include` can make an open file belong, so each edit asks again first.
local function catch_up(client)
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    if is_undecided(client, buffer) then
      local reply = client:request_sync("augLsp/belongs", { uri = vim.uri_from_bufnr(buffer) }, PATIENCE_MILLISECONDS)
      if not reply then
        break
      end
      attach_if_owned(client, buffer, reply.result)
    end
  end
  -- A request sends the delayed changes of its own buffer only. Any notification sends those of all.
  client:notify("$/setTrace", { value = client.config.trace or "off" })
end

--- Whether an edit was made for another text than a buffer has now. neovim itself checks only the first file.
local function is_outdated(edit)
  return vim.iter(edit.documentChanges or {}):any(function(change)
    local buffer = change.textDocument and vim.uri_to_bufnr(change.textDocument.uri)
    if not (buffer and vim.api.nvim_buf_is_loaded(buffer)) then
      return false
    end
    local version = change.textDocument.version
    if type(version) == "number" then
      return vim.lsp.util.buf_versions[buffer] > version
    end
    return vim.bo[buffer].modified
  end)
end

local function guard_edits(client)
  local request = client.request
  function client.request(self, method, parameters, handler, buffer)
    if not EDITING[method] then
      return request(self, method, parameters, handler, buffer)
    end
    catch_up(client)
    handler = handler or client.handlers[method] or vim.lsp.handlers[method]
    return request(self, method, parameters, function(failure, result, context)
      if type(result) == "table" and is_outdated(result.edit or result) then
        failure, result = { code = vim.lsp.protocol.ErrorCodes.RequestFailed, message = OUTDATED }, nil
      end
      return handler(failure, result, context)
    end, buffer)
  end
end

--- neovim runs a rename once for each server that offers it, so in an adapter's source clangd or rust-analyzer has it.
local function leave_renames_to_others(client)
  local supports_method = client.supports_method
  function client.supports_method(self, method, buffer)
    local is_guest = method == "textDocument/rename" and type(buffer) == "number" and vim.b[buffer].aug_lsp_is_guest
    for _, other in ipairs(is_guest and vim.lsp.get_clients({ bufnr = buffer }) or {}) do
      if other.name ~= client.name and other:supports_method(method, buffer) then
        return false
      end
    end
    return supports_method(self, method, buffer)
  end
end

--- Attaches a running server to the rest of its package's files, now and whenever one is read.
---@param client vim.lsp.Client
function M.manage(client)
  if managed[client.id] then
    return
  end
  managed[client.id] = true
  guard_edits(client)
  leave_renames_to_others(client)
  vim.api.nvim_create_autocmd({ "BufReadPost", "BufNewFile", "BufFilePost" }, {
    callback = function(event)
      if client:is_stopped() then
        return true
      end
      consider(client, event.buf)
    end,
  })
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    consider(client, buffer)
  end
end

return M
