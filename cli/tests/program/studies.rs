use crate::support::*;

#[test]
fn every_study_checks_measures_and_draws() {
    let desk = Desk::new();
    for topic in ["reduce", "scan", "histogram", "stride", "divergence", "coalescing", "constant", "transfer", "matmul"]
    {
        let found = desk.json(&format!("study {topic} --quick --svg chart.svg"));
        let rows = found["rows"].as_array().unwrap();
        assert!(
            rows.len() >= 3
                && rows.iter().all(|row| row["name"].is_string() && row["microseconds"].as_f64().unwrap() > 0.0)
        );
        assert!(found["warning"].as_str().unwrap().contains("nothing about a GPU"));
        assert!(String::from_utf8(desk.read("chart.svg")).unwrap().contains(rows[0]["name"].as_str().unwrap()));
    }
}

#[test]
fn the_lessons_are_clean_in_the_checking_mode() {
    let desk = Desk::new();
    for topic in ["reduce", "scan", "histogram", "stride", "divergence", "coalescing", "constant"] {
        let text = printed(desk.run(&format!("study {topic} --device cpu:checked")));
        assert!(text.contains("microseconds") && !text.contains("racy"), "{text}");
    }
}

#[test]
fn bench_covers_its_operations() {
    let found = Desk::new().json("bench --quick");
    for op in ["axpy", "sum", "sum_exact", "dot", "norm", "argmax", "stats", "heat", "heat_step", "matmul"] {
        for dtype in ["f32", "f64"] {
            let row = found.as_array().unwrap().iter().find(|row| row["op"] == op && row["dtype"] == dtype).unwrap();
            assert!(row["shape"].is_array() && row["microseconds"].as_f64().unwrap() > 0.0);
        }
    }
    for (op, axes) in [
        ("cumsum", 1),
        ("select", 1),
        ("sort", 1),
        ("sort_by_key", 1),
        ("histogram", 2),
        ("sum_segments", 2),
        ("sum_axis0", 2),
        ("sum_axis1", 2),
    ] {
        let row = found.as_array().unwrap().iter().find(|row| row["op"] == op).unwrap();
        assert!(row["shape"].as_array().unwrap().len() == axes && row["microseconds"].as_f64().unwrap() > 0.0);
    }
    Desk::new().refuses("bench nothing", &["nothing"]);
}

#[test]
fn info_lists_the_devices_and_a_gpu_s_kernels() {
    let found = Desk::new().json("info");
    assert_eq!(found["devices"][0]["id"], "cpu");
    let kernels = found["kernels"].as_array().unwrap();
    assert_eq!(kernels.is_empty(), found["device"].as_str().unwrap().starts_with("cpu"));
    assert!(kernels.iter().all(|kernel| kernel["registers"].as_u64().unwrap() > 0));
}
