-- Lays a flame graph and its strip of activity out in columns of text.

local M = {}

local BARS = { '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█' }
---The columns of a thread's name.
M.MARGIN = 12

---@class profhint.TreeRow
---@field name string
---@field label string
---@field function integer Its id. Names may be equal, and ids are not.
---@field depth integer
---@field total number
---@field text string
---@field own boolean
---@field waiting number
---@field location? lsp.Location
---@field dependency? lsp.Location
---@field change? { before: number, significant: boolean, text: string }
---@field parent? profhint.TreeRow `link` adds the last three.
---@field start number
---@field weight number

---@class profhint.Frame
---@field row profhint.TreeRow
---@field from integer Its first byte in its line, from 0.
---@field to integer
---@field highlight string

---@param text string
---@param width integer
---@return string
local function fit(text, width)
  text = vim.fn.strcharpart(text, 0, width)
  while vim.fn.strdisplaywidth(text) > width do
    text = vim.fn.strcharpart(text, 0, vim.fn.strchars(text) - 1)
  end
  return text .. (' '):rep(width - vim.fn.strdisplaywidth(text))
end

---A compared frame is as wide as both runs together, so that code which is gone shows too.
---@param rows profhint.TreeRow[]
---@return number whole
function M.link(rows)
  local path, free = {}, { [0] = 0 }
  for _, row in ipairs(rows) do
    row.weight = math.max(0, row.total + (row.change and row.change.before or 0))
    row.parent, row.start, path[row.depth] = path[row.depth - 1], free[row.depth], row
    free[row.depth], free[row.depth + 1] = row.start + row.weight, row.start
  end
  return free[0]
end

---@param row profhint.TreeRow?
---@return integer[] ids The functions from the root to the row.
function M.ids_to(row)
  local ids = {}
  while row do
    ids[row.depth + 1] = row['function']
    row = row.parent
  end
  return ids
end

---The last row that a path of function ids still leads to.
---@param rows profhint.TreeRow[]
---@param ids integer[]
---@return profhint.TreeRow?
function M.follow(rows, ids)
  local found
  for _, row in ipairs(rows) do
    if row.parent == found and row['function'] == ids[row.depth + 1] then
      found = row
    end
  end
  return found
end

---@param row profhint.TreeRow
---@param index integer
---@return string
local function highlight(row, index)
  local change = row.change
  if change then
    local way = row.total > change.before and 'Grew' or 'Shrank'
    return 'ProfhintFlame' .. (change.significant and way or 'Same')
  elseif row.waiting > row.total / 2 then
    return 'ProfhintFlameWaiting'
  end
  return row.own and 'ProfhintFlame' .. (1 + (index + row.depth) % 3) or 'ProfhintFlameLibrary'
end

---@param rows profhint.TreeRow[]
---@param whole number
---@param zoom profhint.TreeRow?
---@param width integer
---@return string[] lines
---@return profhint.Frame[][] frames By line.
function M.draw(rows, whole, zoom, width)
  local origin, span = zoom and zoom.start or 0, zoom and zoom.weight or whole
  local function column(weight)
    return math.max(0, math.min(width, math.floor((weight - origin) / span * width + 0.5)))
  end
  local lines, frames, used = {}, {}, {}
  for _, row in ipairs(span > 0 and rows or {}) do
    local first, last, at = column(row.start), column(row.start + row.weight), row.depth + 1
    if last > first then
      local before = (lines[at] or '') .. (' '):rep(first - (used[at] or 0))
      local change = row.change and row.change.significant and ' ' .. row.change.text or ''
      lines[at], used[at] = before .. '▏' .. fit(row.label .. change, last - first - 1), last
      frames[at] = frames[at] or {}
      local frame = { row = row, from = #before, to = #lines[at] }
      frame.highlight = highlight(row, #frames[at])
      table.insert(frames[at], frame)
    end
  end
  return lines, frames
end

---@param threads { name: string, levels: integer[] }[]
---@return string[]
function M.strip(threads)
  return vim.tbl_map(function(thread)
    local bars = vim.tbl_map(function(level)
      return BARS[math.ceil(level * #BARS / 100)] or ' '
    end, thread.levels)
    return fit(thread.name, M.MARGIN - 1) .. ' ' .. table.concat(bars)
  end, threads)
end

return M
