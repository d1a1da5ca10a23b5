-- The latest status of each server, kept so that a status line never waits.

local M = {}

local AGE_REFRESH_MS = 30000
---@type table<integer, { state: string, text: string, problems: string[], recording: any }>
local known = {}
local timer

---@param id integer
function M.update(id)
  local client = vim.lsp.get_client_by_id(id)
  if not client then
    return M.forget(id)
  end
  ---@diagnostic disable-next-line: param-type-mismatch
  client:request('profhint/status', vim.empty_dict(), function(_, status)
    known[id] = status
    vim.api.nvim_exec_autocmds('User', { pattern = 'ProfhintStatus', modeline = false })
    vim.cmd.redrawstatus()
  end)
  timer = timer
    or vim.fn.timer_start(AGE_REFRESH_MS, function()
      vim.tbl_map(M.update, vim.tbl_keys(known))
    end, { ['repeat'] = -1 })
end

---@param id integer
function M.forget(id)
  known[id] = nil
end

local function current()
  local client = require('profhint.client').get(0)
  return client and known[client.id]
end

---@return boolean
function M.is_recording()
  local status = current()
  return status ~= nil and type(status.recording) == 'string'
end

---@return string
function M.text()
  local status = current()
  if status and M.is_recording() then
    return status.text .. ' · :Profhint stop'
  elseif not status or (status.state ~= 'ready' and #status.problems == 0) then
    return ''
  end
  return status.text .. (#status.problems > 0 and ': see :Profhint status' or '')
end

return M
