autocmd BufNewFile,BufRead *.apxp set filetype=apxp
