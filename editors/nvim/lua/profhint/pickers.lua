-- Shows the server's lists through `vim.ui.select` or in the quickfix list.

local client = require('profhint.client')

local M = {}

---@class profhint.Item
---@field label string
---@field description string
---@field baseline? boolean
---@field name? string
---@field location? lsp.Location
---@field command? { command: string, arguments: table[] }

---@param title string
---@param items profhint.Item[]
function M.quickfix(title, items)
  local entries = vim.tbl_map(function(item)
    local location = item.location
    return {
      text = item.label,
      filename = location and vim.uri_to_fname(location.uri),
      lnum = location and location.range.start.line + 1,
    }
  end, items)
  vim.fn.setqflist({}, ' ', { title = title, items = entries })
  vim.cmd('botright copen')
end

---@param prompt string
---@param default string
---@param on_path fun(path: string)
local function ask_for_path(prompt, default, on_path)
  vim.ui.input({ prompt = prompt, default = default, completion = 'file' }, function(path)
    if path and path ~= '' then
      on_path(path)
    end
  end)
end

---@param path string
---@return string
function M.absolute(path)
  return vim.fn.fnamemodify(vim.fs.normalize(path), ':p')
end

---@param to string
---@param path? string
---@param extension? string
---@param by? string
function M.export(to, path, extension, by)
  if not path then
    return ask_for_path('Export to: ', 'profile.' .. (extension or to), function(chosen)
      if
        not vim.uv.fs_stat(M.absolute(chosen))
        or vim.fn.confirm('Replace ' .. chosen .. '?', '&Yes\n&No', 2) == 1
      then
        M.export(to, chosen, nil, by)
      end
    end)
  end
  client.execute('export', { to = to, by = by, path = M.absolute(path) }, function(result)
    client.notify('wrote ' .. path .. (type(result.note) == 'string' and '; ' .. result.note or ''))
  end)
end

---@param name string
---@param argument table
function M.choose(name, argument)
  client.execute(name, argument, function(status)
    client.notify(status.text)
  end)
end

---@param name string
---@param item profhint.Item
local function act(name, item)
  local argument = item.command and item.command.arguments[1]
  if item.location then
    vim.lsp.util.show_document(item.location, 'utf-16', { focus = true })
    vim.cmd('normal! ^')
  elseif argument and name == 'export' then
    M.export(argument.to, nil, argument.extension, argument.by)
  elseif argument then
    -- Decoding drops the null that stands for "none".
    M.choose(
      name,
      vim.tbl_extend('keep', argument, { path = vim.NIL, value = vim.NIL, filter = vim.NIL })
    )
  elseif name == 'chooseProfile' or name == 'chooseBaseline' then
    ask_for_path('File: ', '', function(path)
      M.choose(name, { path = M.absolute(path) })
    end)
  elseif not vim.startswith(item.label, '…') then
    client.notify('that code is not in the workspace')
  end
end

---@param name string The name of the server's command.
---@param title string
---@param to_quickfix? boolean
function M.pick(name, title, to_quickfix)
  client.request('profhint/list', client.at_cursor({ name = name }), function(items)
    if name == 'chooseProfile' or name == 'chooseBaseline' then
      table.insert(items, { label = 'Another file…', description = '' })
    end
    if #items == 0 then
      return client.notify(title .. ': none')
    elseif to_quickfix then
      return M.quickfix(title, items)
    end
    local function format(item)
      return vim.trim(item.label .. '  ' .. item.description)
    end
    vim.ui.select(items, { prompt = title, kind = 'profhint', format_item = format }, function(item)
      if item then
        act(name, item)
      end
    end)
  end)
end

return M
