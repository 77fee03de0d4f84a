//! `cl_khr_command_buffer` and its mutable dispatch.

use crate::prelude::*;

tests! {
    Host: replays_in_order, checks_its_state, an_update_spares_what_is_in_flight, a_refused_update_changes_nothing,
        arguments_may_come_after_recording;
}

/// Appends a decimal digit, so that the result shows the order of the launches.
const APPEND: &str = "kernel void append(global int *data, int digit) {
    data[get_global_id(0)] = 10 * data[get_global_id(0)] + digit;
}";

struct Recording<'a> {
    cl: &'a Cl,
    raw: cl_command_buffer_khr,
    kernel: Kernel,
    data: Buffer<i32>,
}

impl<'a> Recording<'a> {
    fn new(cl: &'a Cl, flags: cl_command_buffer_flags_khr) -> Self {
        cl.require("cl_khr_command_buffer cl_khr_command_buffer_mutable_dispatch");
        let create = extension::<clCreateCommandBufferKHR_t>(cl, c"clCreateCommandBufferKHR");
        let raw = create!(create(1, &cl.queue.raw(), [CL_COMMAND_BUFFER_FLAGS_KHR, flags, 0].as_ptr()));
        let (kernel, data) = (cl.kernel(APPEND), cl.zeroed(4));
        kernel.set_args(&[&data]);
        Self { cl, raw, kernel, data }
    }

    fn launch(&self, size: usize, after: &[cl_sync_point_khr]) -> Result<cl_mutable_command_khr, Status> {
        let record = extension::<clCommandNDRangeKernelKHR_t>(self.cl, c"clCommandNDRangeKernelKHR");
        let (kernel, count, mut handle) = (self.kernel.raw(), after.len() as cl_uint, null_mut());
        let after = if after.is_empty() { null() } else { after.as_ptr() };
        let (buffer, queue) = (self.raw, null_mut());
        let status = status!(record(
            buffer,
            queue,
            null(),
            kernel,
            1,
            null(),
            &size,
            null(),
            count,
            after,
            null_mut(),
            &mut handle
        ));
        status.result().map(|()| handle)
    }

    fn append(&self, digit: i32, size: usize) -> cl_mutable_command_khr {
        self.kernel.set_args(&[&self.data, &digit]);
        self.launch(size, &[]).unwrap()
    }

    fn finalize(&self) -> Status {
        status!(extension::<clFinalizeCommandBufferKHR_t>(self.cl, c"clFinalizeCommandBufferKHR")(self.raw))
    }

    fn enqueue(&self, after: Option<&Event>) -> Status {
        let enqueue = extension::<clEnqueueCommandBufferKHR_t>(self.cl, c"clEnqueueCommandBufferKHR");
        let after = after.map(Event::raw);
        let list = after.as_ref().map_or(null(), std::ptr::from_ref);
        status!(enqueue(0, null_mut(), self.raw, after.is_some().into(), list, null_mut()))
    }

    /// Each change is a command, the index of an argument, its new value and the new global size.
    fn update(&self, changes: &[(cl_mutable_command_khr, u32, i32, usize)]) -> Status {
        let argument = |(_, index, value, _): &(_, u32, i32, _)| cl_mutable_dispatch_arg_khr {
            arg_index: *index,
            arg_size: 4,
            arg_value: std::ptr::from_ref(value).cast(),
        };
        let arguments: Vec<_> = changes.iter().map(argument).collect();
        let configs = changes.iter().zip(&arguments).map(|(change, argument)| cl_mutable_dispatch_config_khr {
            command: change.0,
            num_args: 1,
            arg_list: argument,
            global_work_size: &change.3,
            ..raw!(std::mem::zeroed())
        });
        let configs: Vec<_> = configs.collect();
        let mut pointers: Vec<_> = configs.iter().map(|config| std::ptr::from_ref(config).cast()).collect();
        let kinds = vec![CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR; configs.len()];
        let update = extension::<clUpdateMutableCommandsKHR_t>(self.cl, c"clUpdateMutableCommandsKHR");
        status!(update(self.raw, kinds.len() as cl_uint, kinds.as_ptr(), pointers.as_mut_ptr()))
    }

    fn state(&self) -> cl_command_buffer_state_khr {
        let query = extension::<clGetCommandBufferInfoKHR_t>(self.cl, c"clGetCommandBufferInfoKHR");
        info!(cl_command_buffer_state_khr, query(self.raw, CL_COMMAND_BUFFER_STATE_KHR))
    }
}

impl Drop for Recording<'_> {
    fn drop(&mut self) {
        status!(extension::<clReleaseCommandBufferKHR_t>(self.cl, c"clReleaseCommandBufferKHR")(self.raw));
    }
}

const DONE: Status = Status(CL_SUCCESS);

fn replays_in_order(cl: &Cl) {
    let recording = Recording::new(cl, 0);
    recording.append(1, 4);
    let fill = extension::<clCommandFillBufferKHR_t>(cl, c"clCommandFillBufferKHR");
    let (buffer, data, seven) = (recording.raw, recording.data.raw(), [7i32]);
    call!(fill(buffer, null_mut(), null(), data, seven.as_ptr().cast(), 4, 4, 4, 0, null(), null_mut(), null_mut()));
    recording.append(2, 3);
    assert_eq!(recording.finalize(), DONE);
    assert_eq!(cl.read(&recording.data), [0; 4]);
    assert_eq!([recording.enqueue(None), recording.enqueue(None)], [DONE; 2]);
    assert_eq!(cl.read(&recording.data), [1212, 72, 1212, 11]);
}

fn checks_its_state(cl: &Cl) {
    let recording = Recording::new(cl, 0);
    let refused = Status(CL_INVALID_OPERATION);
    assert_eq!(recording.launch(4, &[]), Err(Status(CL_INVALID_KERNEL_ARGS)));
    let command = recording.append(1, 4);
    assert_eq!(recording.launch(4, &[99]), Err(Status(CL_INVALID_SYNC_POINT_WAIT_LIST_KHR)));
    assert_eq!((recording.state(), recording.enqueue(None)), (CL_COMMAND_BUFFER_STATE_RECORDING_KHR, refused));
    assert_eq!([recording.finalize(), recording.finalize()], [DONE, refused]);
    assert_eq!(recording.launch(4, &[]), Err(refused));
    assert_eq!(recording.update(&[(command, 1, 2, 4)]), refused);
}

fn an_update_spares_what_is_in_flight(cl: &Cl) {
    let recording = Recording::new(cl, CL_COMMAND_BUFFER_MUTABLE_KHR | CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR);
    let (command, gate) = (recording.append(1, 4), cl.context.user_event());
    assert_eq!([recording.finalize(), recording.enqueue(Some(&gate))], [DONE; 2]);
    assert_eq!([recording.update(&[(command, 1, 5, 2)]), recording.enqueue(None)], [DONE; 2]);
    gate.set(CL_COMPLETE);
    assert_eq!(cl.read(&recording.data), [15, 15, 1, 1]);
}

fn a_refused_update_changes_nothing(cl: &Cl) {
    let recording = Recording::new(cl, CL_COMMAND_BUFFER_MUTABLE_KHR);
    let commands = [recording.append(1, 4), recording.append(2, 4)];
    assert_eq!(recording.finalize(), DONE);
    assert_eq!(recording.update(&[(commands[0], 1, 5, 2), (commands[1], 9, 6, 2)]), Status(CL_INVALID_ARG_INDEX));
    assert_eq!(recording.enqueue(None), DONE);
    assert_eq!(cl.read(&recording.data), [12; 4]);
}

fn arguments_may_come_after_recording(cl: &Cl) {
    let recording = Recording::new(cl, CL_COMMAND_BUFFER_MUTABLE_KHR);
    let command = recording.launch(4, &[]).unwrap();
    assert_eq!([recording.finalize(), recording.enqueue(None)], [DONE, Status(CL_INVALID_OPERATION)]);
    assert_eq!(recording.state(), CL_COMMAND_BUFFER_STATE_FINALIZED_KHR);
    assert_eq!([recording.update(&[(command, 1, 3, 4)]), recording.enqueue(None)], [DONE; 2]);
    assert_eq!(cl.read(&recording.data), [3; 4]);
}
