--- Which files start the server. Once it runs, buffers.lua asks it about the others.
local M = {}

local CONFIGURATION = { ["aug-package.json"] = true, ["aug-lsp.toml"] = true, ["main.yaml"] = true }

---@param root string
---@param path string
local function is_package_header(root, path)
  if not vim.uv.fs_stat(root .. "/native.abi.json") then
    return false
  end
  if vim.startswith(path, root .. "/native/") then
    return true
  end
  local settings = root .. "/aug-lsp.toml"
  local text = vim.fn.filereadable(settings) == 1 and table.concat(vim.fn.readfile(settings), "\n") or ""
  return text:find(path:sub(#root + 2), 1, true) ~= nil
end

---@param path string
---@return boolean belongs
---@return string? root nil for a file outside any project, so that no folder is searched for its sake
function M.find(path)
  path = vim.fs.normalize(path)
  local name = vim.fs.basename(path)
  local is_august = vim.endswith(name, ".aug") or name == "native.abi.json"
  if not (is_august or CONFIGURATION[name] or vim.endswith(name, ".h")) then
    return false
  end
  -- A file of an installed package is served by the project that installed it.
  local root = path:match("^(.*)/%.aug%-packages/") or vim.fs.root(path, function(marker)
    return marker == "aug-package.json" or marker == "main.aug"
  end)
  if is_august or not root then
    return is_august, root
  end
  if CONFIGURATION[name] then
    return vim.fs.dirname(path) == root, root
  end
  return is_package_header(root, path), root
end

return M
