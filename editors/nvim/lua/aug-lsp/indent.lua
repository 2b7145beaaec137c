--- Indentation without nvim-treesitter, which is what reads the indent query.
local M = {}

---@param line integer
---@return integer
function M.of_line(line)
  local above = vim.fn.prevnonblank(line - 1)
  if above == 0 then
    return 0
  end
  local indent, text, current = vim.fn.indent(above), vim.fn.getline(above), vim.fn.getline(line)
  local opens = text:match("[:{[(]%s*$") and not text:match("^%s*[/#*]")
  if current:match("^%s*[})%]]") then
    return opens and indent or math.max(indent - vim.fn.shiftwidth(), 0)
  end
  if opens then
    return indent + vim.fn.shiftwidth()
  end
  -- Where a block ends is the author's decision, so a line that has text is never pushed into the block above.
  return current:match("%S") and math.min(indent, vim.fn.indent(line)) or indent
end

return M
