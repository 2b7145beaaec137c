// SYNTAX TEST "source.aug"

  extern C resource Tensor
//^^^^^^ storage.modifier.aug
//         ^^^^^^^^ storage.type.aug
//                  ^^^^^^ entity.name.type.aug

  extern C _sum(own Tensor tensor) returns float unless TensorError
//         ^^^^ entity.name.function.aug
//              ^^^ storage.modifier.aug
//                                         ^^^^^ support.type.aug
//                                               ^^^^^^ storage.modifier.aug

  error Torn(int code)
//^^^^^ storage.type.aug

  label(string error):
//             ^^^^^ variable.other.aug
      job = start worker count(from=1.5, text="// {not} code")
//          ^^^^^ keyword.control.aug
//                ^^^^^^ keyword.control.aug
//                             ^^^^ variable.parameter.aug
//                                  ^^^ constant.numeric.aug
//                                             ^^^^^^^^ string.quoted.aug - comment.line.aug
      shown = $"{{ {job.start + 1} }}" # remark
//              ^^ constant.character.escape.aug
//                      ^^^^^ variable.other.aug
//                                     ^^^^^^^^ comment.line.aug
      return <p class="a">It's {shown}<br /></p> otherwise null
//            ^ entity.name.tag.aug
//              ^^^^^ entity.other.attribute-name.aug
//                          ^^ - string.quoted.aug
//                              ^^^^^ variable.other.aug
//                                               ^^^^^^^^^ keyword.operator.word.aug
