-- The latest status of each server, kept so that a status line never waits.

local M = {}

local AGE_REFRESH_MS = 30000
---@type table<integer, { state: string, text: string, problems: string[] }>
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

---@return string
function M.text()
  local client = require('profhint.client').get(0)
  local status = client and known[client.id]
  if not status or (status.state ~= 'ready' and #status.problems == 0) then
    return ''
  end
  return status.text .. (#status.problems > 0 and ' · see :Profhint status' or '')
end

return M
