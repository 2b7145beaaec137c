--- Inlay hints and code lenses: switches them on, and keeps them up to date when they change without an edit.
local M = {}

---@type table<integer, true> buffers whose hints changed while an answer was on its way
local asks_again = {}

--- Both start switched off in neovim, and live values are shown through them.
---@param buffer integer
function M.show(buffer)
  vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
  if vim.lsp.codelens.enable then
    vim.lsp.codelens.enable(true, { bufnr = buffer })
    return
  end
  local function refresh()
    vim.lsp.codelens.refresh({ bufnr = buffer })
  end
  local group = vim.api.nvim_create_augroup("aug-lsp.lenses." .. buffer, {})
  vim.api.nvim_create_autocmd({ "InsertLeave", "TextChanged" }, { group = group, buffer = buffer, callback = refresh })
  refresh()
end

local function for_each_buffer(refresh)
  return function(_, _, context)
    local client = vim.lsp.get_client_by_id(context.client_id)
    for buffer in pairs(client and client.attached_buffers or {}) do
      if vim.api.nvim_buf_is_loaded(buffer) and vim.bo[buffer].filetype == "augscript" then
        refresh(buffer, client)
      end
    end
    return vim.NIL
  end
end

--- neovim 0.11 has no handler for this, and 0.12's does nothing in a buffer that was ever edited.
local function refresh_lenses(buffer)
  if not vim.lsp.codelens.enable then
    vim.lsp.codelens.refresh({ bufnr = buffer })
  elseif vim.lsp.codelens.is_enabled({ bufnr = buffer }) then
    vim.lsp.codelens.enable(false, { bufnr = buffer })
    vim.lsp.codelens.enable(true, { bufnr = buffer })
  end
end

--- neovim's own handler skips hidden buffers, and keeps the old hints if the screen is drawn before the answer comes.
--- Enabling hints again has neither fault, as long as no earlier answer is still to come.
local function refresh_hints(buffer, client)
  asks_again[buffer] = vim.iter(pairs(client.requests)):any(function(_, request)
    return request.type == "pending" and request.method == "textDocument/inlayHint" and request.bufnr == buffer
  end) or nil
  if not asks_again[buffer] and vim.lsp.inlay_hint.is_enabled({ bufnr = buffer }) then
    vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
  end
end

M.handlers = {
  ["workspace/codeLens/refresh"] = for_each_buffer(refresh_lenses),
  ["workspace/inlayHint/refresh"] = for_each_buffer(refresh_hints),
  ["textDocument/inlayHint"] = function(failure, hints, context)
    vim.lsp.handlers[context.method](failure, hints, context)
    local client = vim.lsp.get_client_by_id(context.client_id)
    if client and asks_again[context.bufnr] and vim.api.nvim_buf_is_loaded(context.bufnr) then
      refresh_hints(context.bufnr, client)
    end
  end,
}

return M
