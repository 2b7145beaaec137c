--- What a user does and sees.
local M = {}

function M.eventually(what, condition)
  if not vim.wait(60000, condition, 20) then
    error(("never happened: %s\n%s\n%s"):format(what, vim.inspect(vim.diagnostic.get()), vim.inspect(M.heard)), 2)
  end
end

function M.open(path)
  vim.cmd("hide edit " .. vim.fn.fnameescape(path))
  M.eventually("attaching to " .. path, function()
    return #vim.lsp.get_clients({ bufnr = 0, name = "aug_lsp" }) == 1
  end)
end

--- Puts the cursor on the first match of a Vim pattern.
function M.go_to(pattern)
  vim.cmd("normal! gg0")
  assert(vim.fn.search(pattern, "cW") > 0, "not in the buffer: " .. pattern)
end

function M.substitute(pattern, text)
  M.go_to(pattern)
  vim.cmd(("s/%s/%s/"):format(pattern, text))
end

--- The families of all findings, sorted and joined by spaces.
function M.sees_findings(expected)
  M.eventually("the findings: " .. expected, function()
    local families = vim.tbl_map(function(finding)
      return finding.code:match("^[^/]+")
    end, vim.diagnostic.get())
    table.sort(families)
    return table.concat(families, " ") == expected
  end)
end

function M.sees_highlighting()
  M.eventually("highlighting", function()
    return vim.treesitter.highlighter.active[vim.api.nvim_get_current_buf()] ~= nil
  end)
end

function M.sees_hint(text)
  M.eventually("the hint " .. text, function()
    return vim.iter(vim.lsp.inlay_hint.get({ bufnr = 0 })):any(function(hint)
      return vim.inspect(hint.inlay_hint.label):find(text, 1, true) ~= nil
    end)
  end)
end

function M.sees_in_a_window(text)
  M.eventually("a window with " .. text, function()
    return vim.iter(vim.api.nvim_list_wins()):any(function(window)
      local lines = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, true)
      return table.concat(lines, "\n"):find(text, 1, true) ~= nil
    end)
  end)
end

function M.apply_action(pattern, title)
  M.go_to(pattern)
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      return action.title:find(title, 1, true) ~= nil
    end,
  })
end

--- Runs a lens of the cursor's line.
function M.run_lens(title)
  local has_run = false
  vim.ui.select = function(items, options, choose)
    -- In neovim 0.12 asking takes a while, so several questions may be under way.
    if has_run then
      return choose(nil)
    end
    has_run = true
    choose(vim.iter(items):find(function(item)
      return vim.startswith(options.format_item(item), title)
    end))
  end
  M.eventually("the lens " .. title, function()
    if not has_run then
      vim.lsp.codelens.run()
    end
    return has_run
  end)
end

--- From now on, keeps what the user is told and agrees to each question.
function M.listen()
  local heard = {}
  vim.notify = function(message)
    table.insert(heard, message)
  end
  vim.lsp.handlers["window/showMessage"] = function(_, parameters)
    table.insert(heard, parameters.message)
  end
  vim.lsp.handlers["window/showMessageRequest"] = function(_, parameters)
    table.insert(heard, parameters.message)
    return parameters.actions[1]
  end
  vim.api.nvim_create_autocmd("LspProgress", {
    callback = function(event)
      local value = event.data.params.value
      table.insert(heard, ("%s: %s"):format(value.title, value.message))
    end,
  })
  M.heard = heard
end

function M.hears(text)
  M.eventually("hearing " .. text, function()
    return table.concat(M.heard, "\n"):find(text, 1, true) ~= nil
  end)
end

function M.finish()
  io.stderr:write("all steps passed\n")
end

return M
