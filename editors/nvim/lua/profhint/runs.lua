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

---@param item profhint.Item
local function offer_actions(item)
  local run = item.command.arguments[1].run
  local actions = { 'Show it', 'Compare with it', 'Name it', 'Forget it' }
  local commands = { 'chooseProfile', 'chooseBaseline', false, 'forgetRun' }
  vim.ui.select(
    actions,
    { prompt = item.label, kind = 'profhint', format_item = tostring },
    function(action)
      for index, command in ipairs(commands) do
        if action == actions[index] and command then
          pickers.choose(command, { path = run, run = run })
        elseif action == actions[index] then
          ask_for_name(run)
        end
      end
    end
  )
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
