import Handle and wrap from tensor.bindings
// <- keyword.import
//     ^ variable
//                     ^ keyword.import
//                          ^ module

/** Adds two tensors. */
// <- comment.documentation
extern C value _add(borrow Tensor from, int n) returns own Tensor unless Failure
// <- keyword
//       ^ keyword.modifier
//             ^ function
//                  ^ keyword.modifier
//                         ^ type
//                                ^ variable.parameter
//                                      ^ type.builtin
//                                             ^ keyword
//                                                                ^ keyword.exception

error Failure(List<int> codes)
// <- keyword.type
//    ^ type
//                ^ punctuation.bracket

[Timed]
 // <- attribute
Cache(int size to _size) implements Store:
// <- type
//                ^ variable.member
    clear():
    // <- function.method
        self.items.start(from=1)
        // <- variable.builtin
        //   ^ variable.member
        //         ^ function.method.call
        //               ^ variable.parameter

test Cache cache:
    when empty:
    //   ^ label
        it returns:
        // ^ label
            pass
