-- The list of stored runs, and what can be done with one.

local client = require('profhint.client')
local pickers = require('profhint.pickers')

local M = {}

---@param run string
local function ask_for_name(run)
  vim.ui.input({ prompt = 'Name of the run (empty for none): ' }, function(name)
    if name then
      pickers.choose('nameRun', { run = run, name = name })
    end
  end)
end

---A named run is one that the user meant to keep, so that takes a second answer.
---@param run string
---@param name? string
local function forget(run, name)
  if not name then
    return pickers.choose('forgetRun', { run = run })
  end
  local prompt = ('Forget the run "%s"?'):format(name)
  local options = { prompt = prompt, kind = 'profhint', format_item = tostring }
  vim.ui.select({ 'Keep it', 'Forget it' }, options, function(answer)
    if answer == 'Forget it' then
      pickers.choose('forgetRun', { run = run })
    end
  end)
end

---@param item profhint.Item
local function offer_actions(item)
  local run = item.command.arguments[1].run
  local compare = item.baseline and 'Stop comparing' or 'Compare with it'
  local options = { prompt = item.label, kind = 'profhint', format_item = tostring }
  vim.ui.select({ 'Show it', compare, 'Name it', 'Forget it' }, options, function(action)
    if action == 'Show it' then
      pickers.choose('chooseProfile', { path = run })
    elseif action == compare then
      pickers.choose('chooseBaseline', { path = item.baseline and vim.NIL or run })
    elseif action == 'Name it' then
      ask_for_name(run)
    elseif action == 'Forget it' then
      forget(run, item.name)
    end
  end)
end

function M.pick()
  client.request('profhint/list', client.at_cursor({ name = 'runs' }), function(items)
    if #items == 0 then
      return client.notify('no run is stored yet')
    end
    local function format(item)
      return item.label .. '  ' .. item.description
    end
    vim.ui.select(
      items,
      { prompt = 'Runs', kind = 'profhint', format_item = format },
      function(item)
        if item then
          offer_actions(item)
        end
      end
    )
  end)
end

return M
