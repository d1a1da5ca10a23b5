-- A flame graph in a buffer, which the keyboard walks.

local Panel = require('profhint.panel')
local client = require('profhint.client')
local layout = require('profhint.flame_layout')

local MIN_SHARE = 0.05
local HELP = 'hjkl move  z zoom  <BS> out  <CR> source  F I H focus ignore hide  X clear  '
  .. 'b bottom up  L libraries  d change  t time'
local selection = vim.api.nvim_create_namespace('profhint.selected')

---@class profhint.Flame
---@field panel profhint.Panel
---@field server vim.lsp.Client
---@field shape table<string, any> The parameters of the tree.
---@field tree? { title: string, heading: string, against?: string, rows: profhint.TreeRow[] }
---@field activity? { duration: number, range?: number[], threads: { name: string, levels: integer[], waiting: boolean[] }[] }
---@field whole number
---@field zoom integer[] A path of function ids, which outlasts a new profile.
---@field top integer The lines above the graph.
---@field frames profhint.Frame[][]
---@field turn integer
local Flame = {}
Flame.__index = Flame

---@return integer
function Flame:slots()
  return math.max(1, vim.api.nvim_win_get_width(self.panel.window) - layout.MARGIN)
end

---The frame at the cursor, or else the nearest before it.
---@return profhint.Frame?
---@return integer? index
function Flame:current()
  local line, byte = unpack(vim.api.nvim_win_get_cursor(self.panel.window))
  local frames = self.frames[line - self.top] or {}
  for index = #frames, 1, -1 do
    if frames[index].from <= byte or index == 1 then
      return frames[index], index
    end
  end
end

function Flame:describe()
  local frame, buffer = self:current(), self.panel.buffer
  vim.api.nvim_buf_clear_namespace(buffer, selection, 0, -1)
  local text = HELP
  if frame then
    local row = frame.row
    local mark = { end_col = frame.to, hl_group = 'ProfhintFlameSelected', priority = 5000 }
    vim.api.nvim_buf_set_extmark(buffer, selection, self.top + row.depth, frame.from, mark)
    text = ('%s%s  %s'):format(row.text, row.change and ' ' .. row.change.text or '', row.name)
  end
  vim.wo[self.panel.window][0].winbar = text:gsub('%%', '%%%%') .. '%<'
end

---@param row profhint.TreeRow? It, or its nearest caller that is drawn.
function Flame:go_to(row)
  while row do
    for _, frame in ipairs(self.frames[row.depth + 1] or {}) do
      if frame.row == row then
        vim.api.nvim_win_set_cursor(self.panel.window, { self.top + row.depth + 1, frame.from })
        return self:describe()
      end
    end
    row = row.parent
  end
end

function Flame:mark_time()
  local activity = self.activity
  if not activity then
    return
  end
  for index, thread in ipairs(activity.threads) do
    local line, slots = self.top - #activity.threads + index, #thread.levels
    local function byte(time)
      local slot = math.floor(time / activity.duration * slots + 0.5)
      local column = vim.fn.virtcol2col(self.panel.window, line, layout.MARGIN + slot + 1) - 1
      return slot < slots and column or #vim.fn.getbufoneline(self.panel.buffer, line)
    end
    self.panel:mark(
      line - 1,
      byte(0),
      { end_col = byte(activity.duration), hl_group = 'ProfhintHint3' }
    )
    for slot, is_wait in ipairs(thread.waiting) do
      if is_wait then
        local length = activity.duration / slots
        local mark = { end_col = byte(slot * length), hl_group = 'ProfhintHintWaiting' }
        self.panel:mark(line - 1, byte((slot - 1) * length), mark)
      end
    end
    if activity.range then
      self.panel:mark(
        line - 1,
        byte(activity.range[1]),
        { end_col = byte(activity.range[2]), hl_group = 'Visual' }
      )
    end
  end
end

---@param selected integer[] The path of the frame to put the cursor on.
function Flame:draw(selected)
  local tree, panel = self.tree, self.panel
  if not tree then
    self.frames = {}
    return panel:write({ 'No profile is loaded. Record one with :Profhint record.' })
  end
  local title = ('%s · %s%s%s'):format(
    tree.title,
    tree.heading,
    self.shape.callers and ' · bottom up' or '',
    self.shape.compared and ' · against ' .. (tree.against or 'no baseline') or ''
  )
  local strip = self.activity and layout.strip(self.activity.threads)
    or { 'This profile has no times.' }
  local lines = vim.list_extend({ title, HELP }, strip)
  local width = vim.api.nvim_win_get_width(panel.window)
  local graph, frames =
    layout.draw(tree.rows, self.whole, layout.follow(tree.rows, self.zoom), width)
  self.top, self.frames = #lines, frames
  panel:write(vim.list_extend(lines, graph))
  panel:mark(0, 0, { end_col = #title, hl_group = 'Title' })
  panel:mark(1, 0, { end_col = #HELP, hl_group = 'Comment' })
  self:mark_time()
  for line, level in ipairs(frames) do
    for _, frame in ipairs(level) do
      panel:mark(
        self.top + line - 1,
        frame.from,
        { end_col = frame.to, hl_group = frame.highlight }
      )
    end
  end
  self:go_to(layout.follow(tree.rows, selected) or tree.rows[1])
end

---@return integer[]
function Flame:selected()
  return layout.ids_to((self:current() or {}).row)
end

function Flame:fetch()
  self.turn = self.turn + 1
  local turn, params = self.turn, { uri = self.shape.uri, slots = self:slots() }
  ---@diagnostic disable-next-line: param-type-mismatch
  self.server:request('profhint/activity', params, function(_, activity)
    ---@diagnostic disable-next-line: param-type-mismatch
    self.server:request('profhint/tree', self.shape, function(_, tree)
      if turn == self.turn and self.panel:is_open() then
        local selected = self:selected()
        tree, activity = client.without_nulls(tree), client.without_nulls(activity)
        self.tree, self.activity, self.whole = tree, activity, layout.link(tree and tree.rows or {})
        self:draw(selected)
      end
    end)
  end)
end

---@param way 'left'|'right'|'up'|'down'
function Flame:move(way)
  local frame, index = self:current()
  local step = (way == 'up' or way == 'left') and -1 or 1
  if not frame or (way == 'up' and not frame.row.parent) then
    local keys = { left = 'h', right = 'l', up = 'k', down = 'j' }
    return vim.cmd(('normal! %d%s'):format(vim.v.count1, keys[way]))
  elseif way == 'up' then
    return self:go_to(frame.row.parent)
  end
  local next_frame = way ~= 'down' and self.frames[frame.row.depth + 1][index + step]
    or way == 'down'
      and vim.iter(self.frames[frame.row.depth + 2] or {}):find(function(below)
        return below.row.parent == frame.row
      end)
  self:go_to((next_frame or frame).row)
end

---@param name string
---@param argument table
function Flame:execute(name, argument)
  client.execute(name, vim.tbl_extend('keep', argument, { uri = self.shape.uri }), nil, self.server)
end

---@param row profhint.TreeRow?
function Flame:zoom_to(row)
  self.zoom = layout.ids_to(row)
  self:draw(self:selected())
end

---The columns that are selected on the strip become the time range.
function Flame:choose_selected_time()
  local columns = { vim.fn.virtcol('v'), vim.fn.virtcol('.') }
  table.sort(columns)
  vim.cmd('normal! \27')
  if self.activity then
    local function seconds(column)
      return math.max(0, column - layout.MARGIN) / self:slots() * self.activity.duration / 1e9
    end
    self:execute(
      'chooseTime',
      { range = ('%.3fs..%.3fs'):format(seconds(columns[1] - 1), seconds(columns[2])) }
    )
  end
end

function Flame:map_keys()
  local panel = self.panel
  ---@param act fun(row: profhint.TreeRow)
  local function on_frame(key, description, act)
    panel:map(key, description, function()
      local frame = self:current()
      if frame then
        act(frame.row)
      end
    end)
  end
  for way, keys in pairs({
    left = 'h <Left>',
    down = 'j <Down>',
    up = 'k <Up>',
    right = 'l <Right>',
  }) do
    for key in keys:gmatch('%S+') do
      panel:map(key, 'Move ' .. way, function()
        self:move(way)
      end)
    end
  end
  on_frame('z', 'Zoom to the frame', function(row)
    self:zoom_to(row)
  end)
  on_frame('<CR>', 'Open the source', function(row)
    panel:jump(row.location or row.dependency)
  end)
  panel:map('<BS>', 'Zoom out', function()
    self:zoom_to((layout.follow(self.tree and self.tree.rows or {}, self.zoom) or {}).parent)
  end)
  for key, verb in pairs({ F = 'focus', I = 'ignore', H = 'hide' }) do
    on_frame(key, verb, function(row)
      self:execute(verb, { ['function'] = row['function'] })
    end)
  end
  panel:map('X', 'Clear the filters', function()
    self:execute('clearFilters', { filter = vim.NIL })
  end)
  for key, mode in pairs({ b = 'callers', L = 'libraries', d = 'compared' }) do
    panel:map(key, 'Toggle ' .. mode, function()
      self.shape[mode], self.zoom = not self.shape[mode], mode == 'compared' and self.zoom or {}
      self:fetch()
    end)
  end
  panel:map('t', 'Type a time range', function()
    vim.ui.input({ prompt = 'Time range, such as 2s..6s: ' }, function(range)
      if range then
        self:execute('chooseTime', { range = range })
      end
    end)
  end)
  panel:map('t', 'Choose the selected time', function()
    self:choose_selected_time()
  end, 'x')
end

local M = {}

function M.show()
  local server = client.get(0)
  if not server then
    return client.notify('the server is not running here: ' .. client.why_unattached(0))
  end
  local shape = {
    uri = vim.lsp.buf_is_attached(0, server.id) and vim.uri_from_bufnr(0) or nil,
    minShare = MIN_SHARE,
  }
  local flame = setmetatable(
    { server = server, shape = shape, zoom = {}, top = 0, frames = {}, turn = 0 },
    Flame
  )
  local function fetch()
    flame:fetch()
  end
  flame.panel = Panel.open('flame', 'below', fetch)
  flame.panel:on('WinResized', fetch)
  flame.panel:on('CursorMoved', function()
    flame:describe()
  end)
  flame:map_keys()
  vim.api.nvim_set_current_win(flame.panel.window)
  fetch()
end

return M
