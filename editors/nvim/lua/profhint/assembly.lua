-- The instructions of the function at the cursor, beside the source.

local Panel = require('profhint.panel')
local client = require('profhint.client')

local M = {}

local PAUSE_MS = 80
local here = vim.api.nvim_create_namespace('profhint.here')

---@class profhint.ListingRow
---@field text string
---@field level integer
---@field lines integer[]
---@field location? lsp.Location
---@field target? integer
---@field instruction boolean

---@class profhint.Listing
---@field first integer
---@field last integer
---@field rows profhint.ListingRow[]

---@param panel profhint.Panel
---@param rows profhint.ListingRow[]
local function draw(panel, rows)
  panel:write(vim.tbl_map(function(row)
    return row.text
  end, rows))
  for index, row in ipairs(rows) do
    local comment = row.text:find('; ', 1, true) or row.text:find('… [%d,]+ more')
    if comment then
      panel:mark(index - 1, comment - 1, { end_col = #row.text, hl_group = 'Comment' })
    end
    if row.level > 0 then
      panel:mark(index - 1, 0, { line_hl_group = 'ProfhintHeat' .. row.level })
    end
  end
end

---Marks the rows of a source line, and scrolls to the hottest.
---@param panel profhint.Panel
---@param rows profhint.ListingRow[]
---@param line integer
local function point(panel, rows, line)
  vim.api.nvim_buf_clear_namespace(panel.buffer, here, 0, -1)
  local hottest
  for index, row in ipairs(rows) do
    if vim.list_contains(row.lines, line) then
      local mark = { sign_text = '▌', sign_hl_group = 'ProfhintHere' }
      vim.api.nvim_buf_set_extmark(panel.buffer, here, index - 1, 0, mark)
      hottest = hottest and rows[hottest].level >= row.level and hottest or index
    end
  end
  if hottest then
    vim.api.nvim_win_set_cursor(panel.window, { hottest, 0 })
  end
end

function M.show()
  local server = client.get(0)
  if not server or not vim.lsp.buf_is_attached(0, server.id) then
    return client.notify('this buffer has no instructions: ' .. client.why_unattached(0))
  end
  local panel, follow
  ---@type profhint.Listing?
  local listing
  local at, turn = client.at_cursor({}), 0

  ---@type integer?
  local pending

  local function fetch()
    local asked = turn
    if pending and server.requests[pending] then
      server:cancel_request(pending)
    end
    ---@diagnostic disable-next-line: param-type-mismatch
    local _, id = server:request('profhint/asm', at, function(failure, result)
      if asked ~= turn or not panel:is_open() then
        return
      end
      listing = client.without_nulls(result)
      if failure then
        return panel:write(vim.split('No instructions: ' .. failure.message, '; '))
      end
      draw(panel, result.rows)
      point(panel, result.rows, at.position.line)
    end)
    pending = id
  end

  ---@param is_stale? boolean
  follow = function(is_stale)
    local before = at
    if vim.lsp.buf_is_attached(0, server.id) then
      at, panel.source = client.at_cursor({}), vim.api.nvim_get_current_win()
    elseif not is_stale then
      return
    end
    local line = at.position.line
    if
      listing
      and not is_stale
      and at.uri == before.uri
      and line >= listing.first
      and line <= listing.last
    then
      return point(panel, listing.rows, line)
    end
    listing, turn = nil, turn + 1
    local waited = turn
    vim.defer_fn(function()
      if waited == turn then
        fetch()
      end
    end, PAUSE_MS)
  end

  local function refresh()
    follow(true)
  end
  panel = Panel.open('asm', 'right', refresh)
  vim.wo[panel.window][0].signcolumn = 'yes:1'
  panel:on({ 'CursorMoved', 'BufEnter' }, follow)
  panel:on('TextChanged', function()
    follow(vim.api.nvim_get_current_buf() ~= panel.buffer)
  end)
  panel:map('<CR>', 'Go to the target of a jump, or to the source', function()
    local row = listing and listing.rows[vim.fn.line('.')] or {}
    if row.target then
      return vim.cmd(('normal! %dG'):format(row.target + 1))
    end
    panel:jump(row.location)
  end)
  refresh()
end

return M
