//! `printf`, whose output only another process can see.

use crate::prelude::*;

tests! {
    Process: formats_scalars_vectors_and_strings, takes_formats_and_strings_chosen_at_run_time,
        keeps_lines_whole_when_the_buffer_is_full;
}

/// The sorted lines that `work_items` of a kernel with this body print.
fn printed(body: &str, work_items: usize) -> Vec<String> {
    const MARK: &str = "> ";
    let cl = open();
    if role().is_some() {
        let kernel = cl.kernel(&format!("kernel void k(void) {{ int id = get_global_id(0); {body} }}"));
        cl.run(&kernel, work_items, &[]);
        cl.queue.finish();
        // SAFETY: a null stream means all of them.
        unsafe { libc::fflush(null_mut()) };
        std::process::exit(0);
    }
    let output = rerun("printer").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8(output.stdout).unwrap();
    let mut lines: Vec<_> = text.lines().filter_map(|line| line.strip_prefix(MARK)).map(String::from).collect();
    lines.sort();
    lines
}

fn formats_scalars_vectors_and_strings() {
    let body = r#"printf("> %d|%5.2f|%#lx|%c|%-4s|%v3hld|%.1v2hlf|%v2hhu|100%%\n", id - 1, 1.5f, 1ul << 40, 'x', "ab",
        (int3)(1, 2, id), (float2)(0.5f, -2), (uchar2)(255, 3));"#;
    let line = |id: i32| format!("{}| 1.50|0x10000000000|x|ab  |1,2,{id}|0.5,-2.0|255,3|100%", id - 1);
    assert_eq!(printed(body, 3), [0, 1, 2].map(line));
}

fn takes_formats_and_strings_chosen_at_run_time() {
    open_weft();
    let body = r#"constant char *format = id & 1 ? "> %d %s\n" : "> %3d%% [%s]\n";
        printf(format, id, id & 2 ? "a longer string" : "");"#;
    assert_eq!(printed(body, 4), ["  0% []", "  2% [a longer string]", "1 ", "3 a longer string"]);
}

fn keeps_lines_whole_when_the_buffer_is_full() {
    let cl = open_weft();
    let (text, capacity) = ("x".repeat(1000), cl.device.info::<usize>(CL_DEVICE_PRINTF_BUFFER_SIZE));
    let lines = printed(&format!(r#"printf("> %s\n", "{text}");"#), capacity / 500);
    assert!(lines.len() >= capacity / 1100, "only {} lines", lines.len());
    assert!(lines.iter().all(|line| *line == text));
}
