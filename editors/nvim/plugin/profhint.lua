if vim.g.loaded_profhint then
  return
end
vim.g.loaded_profhint = true

if vim.fn.has('nvim-0.11') == 0 then
  vim.notify('profhint needs Neovim 0.11 or later', vim.log.levels.WARN)
  return
end

vim.api.nvim_create_user_command('Profhint', function(command)
  require('profhint.commands').run(command)
end, {
  nargs = '*',
  range = true,
  desc = 'Profile costs on source lines',
  complete = function(lead, line)
    return require('profhint.commands').complete(lead, line)
  end,
})

vim.api.nvim_create_autocmd('FileType', {
  group = vim.api.nvim_create_augroup('profhint', {}),
  callback = function(event)
    require('profhint.client').attach(event.buf)
  end,
})

-- A plugin manager may load this after files were opened.
for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
  if vim.api.nvim_buf_is_loaded(buffer) and vim.bo[buffer].filetype ~= '' then
    require('profhint.client').attach(buffer)
  end
end
