-- Keeps the end of the server's log. Neovim's own log drops all but warnings.

local M = {}

local MAX_LINES = 5000
---@type string[]
local lines = {}

---Handles `window/logMessage`.
---@param _ lsp.ResponseError?
---@param params lsp.LogMessageParams
function M.add(_, params)
  local time = os.date('%H:%M:%S')
  for line in vim.gsplit(params.message, '\n') do
    table.insert(lines, ('%s %s'):format(time, line))
  end
  -- Dropping many at once spares a copy for each line.
  if #lines > 2 * MAX_LINES then
    lines = vim.list_slice(lines, #lines - MAX_LINES + 1)
  end
end

function M.show()
  vim.cmd('botright new')
  vim.bo.buftype, vim.bo.bufhidden, vim.bo.buflisted, vim.bo.swapfile =
    'nofile', 'wipe', false, false
  -- The log quotes the profile, which must not set options.
  vim.bo.modeline = false
  vim.api.nvim_buf_set_lines(
    0,
    0,
    -1,
    false,
    #lines > 0 and lines or { 'Nothing has been logged yet.' }
  )
  vim.bo.modifiable = false
  vim.cmd('normal! G')
end

return M
