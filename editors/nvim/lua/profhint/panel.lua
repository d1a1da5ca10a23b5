-- A read-only window beside the source, which is drawn again when the profile changes.

local client = require('profhint.client')

---@class profhint.Panel
---@field buffer integer
---@field window integer
---@field source integer The window that it was opened from.
---@field group integer Its autocommands, which end with it.
local Panel = {}
Panel.__index = Panel

local namespace = vim.api.nvim_create_namespace('profhint.panel')

---@param name string
---@param split 'right'|'below'
---@param refresh fun()
---@return profhint.Panel
function Panel.open(name, split, refresh)
  local title = 'profhint://' .. name
  if vim.fn.bufexists(title) == 1 then
    vim.api.nvim_buf_delete(vim.fn.bufnr(title), { force = true })
  end
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_name(buffer, title)
  vim.bo[buffer].bufhidden, vim.bo[buffer].modeline = 'wipe', false
  local self = setmetatable({
    buffer = buffer,
    source = vim.api.nvim_get_current_win(),
    window = vim.api.nvim_open_win(buffer, false, { split = split, win = 0 }),
    group = vim.api.nvim_create_augroup('profhint.' .. name, {}),
  }, Panel)
  local options = vim.wo[self.window][0]
  options.number, options.relativenumber, options.wrap, options.list = false, false, false, false
  options.signcolumn, options.foldcolumn, options.spell, options.cursorline =
    'no', '0', false, false
  vim.bo[buffer].filetype = 'profhint-' .. name
  self:on('User', refresh, 'ProfhintChanged')
  vim.api.nvim_create_autocmd('BufWipeout', {
    buffer = buffer,
    callback = function()
      vim.api.nvim_del_augroup_by_id(self.group)
    end,
  })
  self:map('q', 'Close', vim.cmd.close)
  return self
end

---@return boolean
function Panel:is_open()
  return vim.api.nvim_win_is_valid(self.window) and vim.api.nvim_buf_is_valid(self.buffer)
end

---@param event vim.api.keyset.events|vim.api.keyset.events[]
---@param act fun()
---@param pattern? string
function Panel:on(event, act, pattern)
  local function callback()
    if self:is_open() then
      act()
    end
  end
  vim.api.nvim_create_autocmd(event, { group = self.group, pattern = pattern, callback = callback })
end

---@param key string
---@param description string
---@param act fun()
---@param mode? string
function Panel:map(key, description, act, mode)
  vim.keymap.set(mode or 'n', key, act, { buffer = self.buffer, desc = description, nowait = true })
end

---@param lines string[]
function Panel:write(lines)
  vim.bo[self.buffer].modifiable = true
  vim.api.nvim_buf_clear_namespace(self.buffer, -1, 0, -1)
  vim.api.nvim_buf_set_lines(self.buffer, 0, -1, false, lines)
  vim.bo[self.buffer].modifiable = false
end

---@param line integer From 0.
---@param column integer
---@param mark vim.api.keyset.set_extmark
function Panel:mark(line, column, mark)
  vim.api.nvim_buf_set_extmark(self.buffer, namespace, line, column, mark)
end

---Opens a place in the source window, which is made again if it was closed.
---@param location lsp.Location?
function Panel:jump(location)
  if not location then
    return client.notify('the source of that code is not on this machine')
  end
  if not vim.api.nvim_win_is_valid(self.source) then
    vim.cmd('aboveleft new')
    self.source = vim.api.nvim_get_current_win()
  end
  vim.api.nvim_set_current_win(self.source)
  vim.lsp.util.show_document(location, 'utf-16', { focus = true })
  vim.cmd('normal! ^')
end

return Panel
