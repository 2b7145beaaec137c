show(optional Row row):
//   ^ keyword.modifier
    error = start load(Row(), 2.5) otherwise null
    // <- variable
    //      ^ keyword.coroutine
    //            ^ function.call
    //                 ^ constructor
    //                        ^ number
    //                             ^ keyword.operator
    //                                       ^ constant.builtin
    start = wait for error < 1
    // <- variable
    //           ^ keyword.coroutine
    //                     ^ operator
    text = $"a {not true} // b"
    //       ^ string
    //         ^ punctuation.special
    //              ^ boolean
    //                    ^ string
    return <p class="wide">{text}</p>
    // <- keyword.return
    //     ^ tag.delimiter
    //      ^ tag
    //        ^ tag.attribute
    //              ^ string
